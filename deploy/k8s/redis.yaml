# A cache, so one replica and no disk: grading goes on without it.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: redis
spec:
  selector: {matchLabels: {app: redis}}
  template:
    metadata: {labels: {app: redis}}
    spec:
      containers:
        - name: server
          image: redis:7.2-alpine
          command: [redis-server]
          args: [--requirepass, $(REDIS_PASSWORD), --save, "", --maxmemory, 200mb, --maxmemory-policy, volatile-lru]
          ports:
            - {name: redis, containerPort: 6379}
          readinessProbe: {tcpSocket: {port: redis}, periodSeconds: 5}
          livenessProbe: {tcpSocket: {port: redis}, periodSeconds: 10}
          resources:
            requests: {cpu: 50m, memory: 256Mi}
            limits: {cpu: 1, memory: 320Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: redis
spec:
  selector: {app: redis}
  ports:
    - {name: redis, port: 6379}
