apiVersion: apps/v1
kind: Deployment
metadata:
  name: recognizer
spec:
  selector: {matchLabels: {app: recognizer}}
  template:
    metadata: {labels: {app: recognizer}}
    spec:
      containers:
        - name: server
          args:
            - serve
            - --only=recognizer
            - --host=0.0.0.0
            - --metrics-port=9090
            - --health-port=50052
            - --compiler=ern-compiler:50051
            - --grader=grader:50051
            - --max-streams=120
          # There is a worker for each core of the limit.
          resources:
            requests: {cpu: 2, memory: 640Mi}
            limits: {cpu: 2, memory: 1Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: recognizer
spec:
  clusterIP: None # clients see every pod, and balance each call
  selector: {app: recognizer}
  ports:
    - {name: grpc, port: 50051, appProtocol: grpc}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: recognizer
spec:
  selector: {matchLabels: {app: recognizer}}
  maxUnavailable: 10%
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: recognizer
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: recognizer}
  minReplicas: 2
  maxReplicas: 200
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 40}}
