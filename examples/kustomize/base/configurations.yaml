# Teaches kustomize about TrainJobs and JobSets. Copy it beside a kustomization, and list it under `configurations:`.

# `images:` also rewrites a TrainJob's own image, which overrides the runtime's.
images:
  - {kind: TrainJob, path: spec/trainer/image}

# A JobSet's references follow the prefixes and hashes of the objects that they name.
nameReference:
  - kind: ConfigMap
    version: v1
    fieldSpecs:
      - {kind: JobSet, path: spec/replicatedJobs/template/spec/template/spec/volumes/configMap/name}
      - {kind: JobSet, path: spec/replicatedJobs/template/spec/template/spec/volumes/projected/sources/configMap/name}
      - {kind: JobSet, path: spec/replicatedJobs/template/spec/template/spec/containers/env/valueFrom/configMapKeyRef/name}
      - {kind: JobSet, path: spec/replicatedJobs/template/spec/template/spec/containers/envFrom/configMapRef/name}
      - {kind: JobSet, path: spec/replicatedJobs/template/spec/template/spec/initContainers/env/valueFrom/configMapKeyRef/name}
      - {kind: JobSet, path: spec/replicatedJobs/template/spec/template/spec/initContainers/envFrom/configMapRef/name}
  - kind: Secret
    version: v1
    fieldSpecs:
      - {kind: JobSet, path: spec/replicatedJobs/template/spec/template/spec/volumes/secret/secretName}
      - {kind: JobSet, path: spec/replicatedJobs/template/spec/template/spec/volumes/projected/sources/secret/name}
      - {kind: JobSet, path: spec/replicatedJobs/template/spec/template/spec/imagePullSecrets/name}
      - {kind: JobSet, path: spec/replicatedJobs/template/spec/template/spec/containers/env/valueFrom/secretKeyRef/name}
      - {kind: JobSet, path: spec/replicatedJobs/template/spec/template/spec/containers/envFrom/secretRef/name}
      - {kind: JobSet, path: spec/replicatedJobs/template/spec/template/spec/initContainers/env/valueFrom/secretKeyRef/name}
      - {kind: JobSet, path: spec/replicatedJobs/template/spec/template/spec/initContainers/envFrom/secretRef/name}
  - kind: PersistentVolumeClaim
    version: v1
    fieldSpecs:
      - {kind: JobSet, path: spec/replicatedJobs/template/spec/template/spec/volumes/persistentVolumeClaim/claimName}
  - kind: PriorityClass
    group: scheduling.k8s.io
    fieldSpecs:
      - {kind: JobSet, path: spec/replicatedJobs/template/spec/template/spec/priorityClassName}
      - {kind: PodGroup, path: spec/priorityClassName}
  - kind: ServiceAccount
    version: v1
    fieldSpecs:
      - {kind: JobSet, path: spec/replicatedJobs/template/spec/template/spec/serviceAccountName}
