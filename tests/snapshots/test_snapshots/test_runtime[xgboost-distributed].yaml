apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: demo
  namespace: ml
  annotations:
    trainrender/source: TrainJob/demo
spec:
  network:
    enableDNSHostnames: true
    publishNotReadyAddresses: true
  startupPolicy:
    startupPolicyOrder: AnyOrder
  successPolicy:
    operator: All
  replicatedJobs:
  - name: node
    replicas: 1
    template:
      metadata:
        labels:
          trainer.kubeflow.org/trainjob-ancestor-step: trainer
      spec:
        completionMode: Indexed
        completions: 2
        parallelism: 2
        template:
          spec:
            restartPolicy: OnFailure
            containers:
            - name: node
              image: ghcr.io/kubeflow/trainer/xgboost-runtime:v2.3.0
              command:
              - train
              env:
              - name: DMLC_TRACKER_URI
                value: demo-node-0-0.demo
              - name: DMLC_TRACKER_PORT
                value: "29500"
              - name: DMLC_TASK_ID
                valueFrom:
                  fieldRef:
                    fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"
              - name: DMLC_NUM_WORKER
                value: "2"
              ports:
              - containerPort: 29500
