apiVersion: apps/v1
kind: Deployment
metadata:
  name: ern-compiler
spec:
  selector: {matchLabels: {app: ern-compiler}}
  template:
    metadata: {labels: {app: ern-compiler}}
    spec:
      containers:
        - name: server
          args:
            - serve
            - --only=ern-compiler
            - --host=0.0.0.0
            - --metrics-port=9090
            - --health-port=50052
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {cpu: 1, memory: 512Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: ern-compiler
spec:
  clusterIP: None # clients see every pod, and balance each call
  selector: {app: ern-compiler}
  ports:
    - {name: grpc, port: 50051, appProtocol: grpc}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: ern-compiler
spec:
  selector: {matchLabels: {app: ern-compiler}}
  maxUnavailable: 10%
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: ern-compiler
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: ern-compiler}
  minReplicas: 2
  maxReplicas: 6
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}
