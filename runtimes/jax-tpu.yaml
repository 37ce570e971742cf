# JAX on TPU slices of GKE. Annotate the job like trainrender/tpu: tpu-v6e-slice/4x4.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: ClusterTrainingRuntime
metadata:
  name: jax-tpu
  labels:
    trainer.kubeflow.org/framework: jax
  annotations:
    # Left empty on a runtime, this means that each job must name its slice.
    trainrender/tpu: ""
spec:
  mlPolicy:
    jax: {}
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
                  hostNetwork: true
                  dnsPolicy: ClusterFirstWithHostNet
                  containers:
                    - name: node
                      image: us-docker.pkg.dev/cloud-tpu-images/jax-ai-image/tpu:jax0.8.1-rev1
