# For compose.yaml.
global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: phonograde
    static_configs:
      - targets: ["phonograde:9090"]
