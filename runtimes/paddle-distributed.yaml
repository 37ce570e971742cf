# PaddlePaddle, collective. Start your script with python -m paddle.distributed.launch.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: ClusterTrainingRuntime
metadata:
  name: paddle-distributed
  labels:
    trainer.kubeflow.org/framework: paddle
spec:
  mlPolicy:
    numNodes: 1
    paddle: {}
  template:
    spec:
      replicatedJobs:
        - name: node
          template:
            metadata:
              labels:
                trainer.kubeflow.org/trainjob-ancestor-step: trainer
            spec:
              template:
                spec:
                  containers:
                    - name: node
                      image: paddlepaddle/paddle:3.3.1-gpu-cuda12.6-cudnn9.5
