# The master runs the tracker.
apiVersion: kubeflow.org/v1
kind: XGBoostJob
metadata:
  name: xgboost
  namespace: ml
spec:
  xgbReplicaSpecs:
    Master:
      replicas: 1
      template:
        spec:
          containers:
            - name: xgboost
              image: example.com/train:1
              command: [python, train.py]
    Worker:
      replicas: 2
      template:
        spec:
          containers:
            - name: xgboost
              image: example.com/train:1
              command: [python, train.py]
