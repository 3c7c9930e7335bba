# What the three gRPC services have. Probes have their own port, because they cannot use TLS.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      containers:
        - name: server
          env:
            - {name: PHONOGRADE_REDIS_URL, value: "redis://:$(REDIS_PASSWORD)@redis:6379"}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: health, containerPort: 50052}
          startupProbe: {grpc: {port: 50052}, periodSeconds: 1, failureThreshold: 60}
          readinessProbe: {grpc: {port: 50052}, periodSeconds: 5, timeoutSeconds: 3}
          livenessProbe: {grpc: {port: 50052}, periodSeconds: 10, timeoutSeconds: 5}
