apiVersion: apps/v1
kind: Deployment
metadata:
  name: grader
spec:
  selector: {matchLabels: {app: grader}}
  template:
    metadata: {labels: {app: grader}}
    spec:
      containers:
        - name: server
          args:
            - serve
            - --only=grader
            - --host=0.0.0.0
            - --metrics-port=9090
            - --health-port=50052
          resources:
            requests: {cpu: 1, memory: 256Mi}
            limits: {cpu: 1, memory: 384Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: grader
spec:
  clusterIP: None # clients see every pod, and balance each call
  selector: {app: grader}
  ports:
    - {name: grpc, port: 50051, appProtocol: grpc}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: grader
spec:
  selector: {matchLabels: {app: grader}}
  maxUnavailable: 10%
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: grader
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: grader}
  minReplicas: 2
  maxReplicas: 100
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}
