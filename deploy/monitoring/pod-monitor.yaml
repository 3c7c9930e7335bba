apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: phonograde
spec:
  selector:
    matchExpressions:
      - {key: app, operator: In, values: [ern-compiler, gateway, grader, recognizer]}
  podMetricsEndpoints:
    - {port: metrics, interval: 15s}
