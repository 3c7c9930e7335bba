# TLS on every connection but probes and scraping. Needs a Secret named phonograde-tls, with
# ca.crt, tls.key, and a tls.crt for the names ern-compiler, grader, recognizer, gateway and redis.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Deployment}
    patch: |
      - {op: add, path: /spec/template/spec/volumes/-, value: {name: tls, secret: {secretName: phonograde-tls}}}
      - {op: add, path: /spec/template/spec/containers/0/volumeMounts/-, value: {name: tls, mountPath: /run/tls}}

  - target: {kind: Deployment, name: ern-compiler|grader|recognizer|gateway}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --tls-cert=/run/tls/tls.crt}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --tls-key=/run/tls/tls.key}

  - target: {kind: Deployment, name: ern-compiler|grader|recognizer}
    patch: |
      - op: replace
        path: /spec/template/spec/containers/0/env
        value:
          - {name: PHONOGRADE_CA_FILE, value: /run/tls/ca.crt}
          - {name: PHONOGRADE_REDIS_URL, value: "rediss://:$(REDIS_PASSWORD)@redis:6379?ssl_ca_certs=/run/tls/ca.crt"}

  - target: {kind: Deployment, name: gateway}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/env, value: [{name: PHONOGRADE_CA_FILE, value: /run/tls/ca.crt}]}
      - {op: add, path: /spec/template/spec/containers/0/startupProbe/httpGet/scheme, value: HTTPS}
      - {op: add, path: /spec/template/spec/containers/0/readinessProbe/httpGet/scheme, value: HTTPS}
      - {op: add, path: /spec/template/spec/containers/0/livenessProbe/httpGet/scheme, value: HTTPS}

  - target: {kind: Deployment, name: redis}
    patch: |
      - op: replace
        path: /spec/template/spec/containers/0/command
        value: [redis-server, --port, "0", --tls-port, "6379", --tls-auth-clients, "no",
                --tls-cert-file, /run/tls/tls.crt, --tls-key-file, /run/tls/tls.key]
