# Everything on one machine, published on loopback: docker compose -f deploy/compose.yaml up
name: phonograde

services:
  phonograde:
    build: {context: .., dockerfile: deploy/Dockerfile}
    image: phonograde
    environment:
      PHONOGRADE_API_KEYS: ${PHONOGRADE_API_KEY:?make one with `openssl rand -hex 24`}
      PHONOGRADE_REDIS_URL: redis://redis:6379
    ports: ["127.0.0.1:50051:50051", "127.0.0.1:8080:8080"]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    stop_grace_period: 130s
    restart: unless-stopped
    depends_on: [redis]

  redis:
    image: redis:7.2-alpine
    command: [redis-server, --save, "", --maxmemory, 200mb, --maxmemory-policy, volatile-lru]
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    volumes:
      - ./monitoring/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./monitoring/alerts.yml:/etc/prometheus/alerts.yml:ro
    ports: ["127.0.0.1:9090:9090"]
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/phonograde.json
    volumes:
      - ./monitoring/grafana/datasource.yml:/etc/grafana/provisioning/datasources/phonograde.yml:ro
      - ./monitoring/grafana/provider.yml:/etc/grafana/provisioning/dashboards/phonograde.yml:ro
      - ./monitoring/dashboard.json:/etc/grafana/dashboards/phonograde.json:ro
    ports: ["127.0.0.1:3000:3000"]
    restart: unless-stopped
    depends_on: [prometheus]
