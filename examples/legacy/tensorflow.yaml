# The chief decides when the job is done.
apiVersion: kubeflow.org/v1
kind: TFJob
metadata:
  name: tensorflow
  namespace: ml
spec:
  tfReplicaSpecs:
    Chief:
      replicas: 1
      template:
        spec:
          containers:
            - name: tensorflow
              image: example.com/train:1
              command: [python, train.py]
    PS:
      replicas: 1
      template:
        spec:
          containers:
            - name: tensorflow
              image: example.com/train:1
              command: [python, train.py]
    Worker:
      replicas: 2
      template:
        spec:
          containers:
            - name: tensorflow
              image: example.com/train:1
              command: [python, train.py]
