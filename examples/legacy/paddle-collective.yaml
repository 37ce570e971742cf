# With no Master, PaddleJob is collective.
apiVersion: kubeflow.org/v1
kind: PaddleJob
metadata:
  name: collective
  namespace: ml
spec:
  paddleReplicaSpecs:
    Worker:
      replicas: 3
      template:
        spec:
          containers:
            - name: paddle
              image: example.com/train:1
              command: [python, -m, paddle.distributed.launch, train.py]
