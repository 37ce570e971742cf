# Other objects pass through as they are, comments included.
apiVersion: v1
kind: ConfigMap
metadata:
  name: sweep-settings
data:
  settings.toml: |
    learning_rate = 1e-4
---
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: sweep
  labels:
    kueue.x-k8s.io/queue-name: gpu
  annotations:
    # The flavors of this queue have no nodeLabels, so Kueue leaves the node selector below alone.
    trainrender/ignore: kueue-reapply
spec:
  runtimeRef:
    name: jax-distributed
  trainer:
    numNodes: 2
    command: [python, train.py, --settings, /etc/sweep/settings.toml]
  runtimePatches:
    - manager: example.com/platform
      trainingRuntimeSpec:
        template:
          spec:
            replicatedJobs:
              - name: node
                template:
                  spec:
                    template:
                      spec:
                        nodeSelector:
                          example.com/pool: gpu
                        volumes:
                          - name: settings
                            configMap:
                              name: sweep-settings
                        containers:
                          - name: node
                            volumeMounts:
                              - name: settings
                                mountPath: /etc/sweep
