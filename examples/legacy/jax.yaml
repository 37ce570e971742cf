# Worker 0 is the coordinator.
apiVersion: kubeflow.org/v1
kind: JAXJob
metadata:
  name: jax
  namespace: ml
spec:
  jaxReplicaSpecs:
    Worker:
      replicas: 2
      template:
        spec:
          containers:
            - name: jax
              image: example.com/train:1
              command: [python, train.py]
