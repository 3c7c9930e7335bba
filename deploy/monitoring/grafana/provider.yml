apiVersion: 1
providers:
  - {name: Phonograde, type: file, options: {path: /etc/grafana/dashboards}}
