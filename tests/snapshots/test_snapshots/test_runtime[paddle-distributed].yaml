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
  - name: head
    replicas: 1
    template:
      metadata:
        labels:
          trainer.kubeflow.org/trainjob-ancestor-step: trainer
      spec:
        completionMode: Indexed
        completions: 1
        parallelism: 1
        template:
          spec:
            restartPolicy: OnFailure
            containers:
            - name: node
              image: paddlepaddle/paddle:3.3.1-gpu-cuda12.6-cudnn9.5
              command:
              - train
              env:
              - name: PADDLE_JOB_ID
                value: demo
              - name: PADDLE_NNODES
                value: "2"
              - name: POD_IP_DUMMY
                valueFrom:
                  fieldRef:
                    fieldPath: status.podIP
              - name: PADDLE_MASTER
                value: "$(POD_IP_DUMMY):36543"
              - name: PYTHONUNBUFFERED
                value: "1"
              ports:
              - containerPort: 36543
  - name: node
    replicas: 1
    template:
      metadata:
        labels:
          trainer.kubeflow.org/trainjob-ancestor-step: trainer
      spec:
        completionMode: Indexed
        completions: 1
        parallelism: 1
        template:
          spec:
            restartPolicy: OnFailure
            containers:
            - name: node
              image: paddlepaddle/paddle:3.3.1-gpu-cuda12.6-cudnn9.5
              command:
              - train
              env:
              - name: PADDLE_JOB_ID
                value: demo
              - name: PADDLE_NNODES
                value: "2"
              - name: PADDLE_MASTER
                value: demo-head-0-0.demo:36543
              - name: PYTHONUNBUFFERED
                value: "1"
              ports:
              - containerPort: 36543
