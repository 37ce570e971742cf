# A new framework with no Python: Hugging Face Accelerate. The TrainJob's args name the script.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: ClusterTrainingRuntime
metadata:
  name: accelerate
  annotations:
    trainrender/template: "true"
spec:
  mlPolicy: {}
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
                      image: example.com/accelerate:1
                      command:
                        - accelerate
                        - launch
                        # Without --multi_gpu, nodes with one GPU each would train alone. One process may not have it.
                        - "{{ '--multi_gpu' if nodes * procs_per_node > 1 else '--gpu_ids=all' }}"
                        - --num_machines={{ nodes }}
                        - --num_processes={{ nodes * procs_per_node }}
                        - --machine_rank=$(NODE_RANK)
                        - --main_process_ip={{ head }}
                        - --main_process_port={{ port }}
                      env:
                        - name: NODE_RANK
                          valueFrom:
                            fieldRef:
                              fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
