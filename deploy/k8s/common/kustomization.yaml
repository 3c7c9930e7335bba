apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: restricted.yaml
    target: {kind: Deployment}
  - path: serve.yaml
    target: {kind: Deployment, name: ern-compiler|grader|recognizer|gateway}
  - path: grpc.yaml
    target: {kind: Deployment, name: ern-compiler|grader|recognizer}
