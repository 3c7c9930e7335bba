# Nothing comes in but what is listed below. Nothing leaves the namespace but DNS.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: default
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  ingress:
    - from: [{namespaceSelector: {matchLabels: {phonograde/scraper: "true"}}}]
      ports: [{port: 9090}]
  egress:
    - to: [{podSelector: {}}]
    - to: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-system}}}]
      ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gateway
spec:
  podSelector: {matchLabels: {app: gateway}}
  ingress:
    - ports: [{port: 8080}]
      from:
        - namespaceSelector: {matchLabels: {phonograde/client: "true"}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: recognizer
spec:
  podSelector: {matchLabels: {app: recognizer}}
  ingress:
    - ports: [{port: 50051}]
      from:
        - podSelector: {matchLabels: {app: gateway}}
        - namespaceSelector: {matchLabels: {phonograde/client: "true"}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: ern-compiler
spec:
  podSelector: {matchLabels: {app: ern-compiler}}
  ingress:
    - ports: [{port: 50051}]
      from:
        - podSelector: {matchLabels: {app: recognizer}}
        - namespaceSelector: {matchLabels: {phonograde/client: "true"}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: grader
spec:
  podSelector: {matchLabels: {app: grader}}
  ingress:
    - ports: [{port: 50051}]
      from:
        - podSelector: {matchLabels: {app: recognizer}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: redis
spec:
  podSelector: {matchLabels: {app: redis}}
  ingress:
    - ports: [{port: 6379}]
      from:
        - podSelector: {matchLabels: {app: ern-compiler}}
        - podSelector: {matchLabels: {app: grader}}
        - podSelector: {matchLabels: {app: recognizer}}
