# Needs Kubernetes 1.30, and a Secret named phonograde: see docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: phonograde
images:
  - {name: phonograde, newName: registry.example/phonograde, newTag: latest}
labels:
  - pairs: {app.kubernetes.io/part-of: phonograde}
    includeTemplates: true
resources:
  - namespace.yaml
  - network-policies.yaml
  - redis.yaml
  - ern-compiler.yaml
  - grader.yaml
  - recognizer.yaml
  - gateway.yaml
components:
  - common
  # - tls
