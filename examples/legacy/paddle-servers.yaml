# Masters are parameter servers.
apiVersion: kubeflow.org/v1
kind: PaddleJob
metadata:
  name: servers
  namespace: ml
spec:
  paddleReplicaSpecs:
    Master:
      replicas: 2
      template:
        spec:
          containers:
            - name: paddle
              image: example.com/train:1
              command: [python, -m, paddle.distributed.launch, train.py]
    Worker:
      replicas: 2
      template:
        spec:
          containers:
            - name: paddle
              image: example.com/train:1
              command: [python, -m, paddle.distributed.launch, train.py]
