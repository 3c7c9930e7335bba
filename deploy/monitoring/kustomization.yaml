# For the Prometheus Operator, and for Grafana's dashboard sidecar.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: phonograde
resources: [pod-monitor.yaml]
configMapGenerator:
  - name: phonograde-dashboard
    files: [phonograde.json=dashboard.json]
    options:
      labels: {grafana_dashboard: "1"}
      disableNameSuffixHash: true
