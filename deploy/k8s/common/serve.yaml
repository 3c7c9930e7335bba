# What every pod that runs `phonograde serve` has.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  # A new pod is in everyone's DNS cache before an old one goes.
  minReadySeconds: 35
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  template:
    metadata:
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9090"}
    spec:
      terminationGracePeriodSeconds: 135 # longer than --drain-seconds
      nodeSelector: {kubernetes.io/arch: amd64}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: {app.kubernetes.io/part-of: phonograde}}
          matchLabelKeys: [app]
      containers:
        - name: server
          image: phonograde
          ports:
            - {name: metrics, containerPort: 9090}
