# The help that editors show. A key under `fields` is a field's name, or `parent.name` where that name has several meanings.
annotations:
  trainrender/skip: With "true", this passes through unrendered and unchecked, for Trainer or an operator to run.
  trainrender/ignore: The codes of the warnings to silence, with commas between.
  trainrender/max-restarts: Restarts the whole job when it loses a node. Evictions are free, and this many crashes are allowed.
  trainrender/shared-memory: Mounts this much memory at /dev/shm in the training containers, such as 16Gi.
  trainrender/tpu: The TPU slice to run on, as accelerator/topology, such as tpu-v6e-slice/4x4.
  trainrender/mounts: YAML that maps each path in the training containers to a claim's name, or to a volume source.
  trainrender/pod: YAML with fields for the training pods, such as nodeSelector, tolerations or serviceAccountName.
jobAnnotations:
  trainrender/files: A file or folder beside this job, or a YAML list of them. Each appears in /code.
  trainrender/name-hash: With "true", the JobSet's name gets a hash of the job, so that each edit starts a new run.
  trainrender/retired: "`trainrender retire` adds this to a finished job, which then has no outputs. Remove it to run the job again."
  trainrender/run: Any text. Change it to run a job with a hashed name again.
  trainrender/sweep: YAML that makes a job of each trial. A map of lists is a grid, and a list of maps is those trials.
runtimeAnnotations:
  trainrender/template: With "true", the containers' command, args and env values are Jinja templates.

fields:
  apiVersion: The API group and version of this object.
  kind: The kind of this object.
  metadata: The name, labels and annotations.
  spec: What is asked for.
  status: What a cluster reported. It is ignored.

  # A TrainJob
  TrainJob.metadata: The job's name and namespace. Its labels and annotations are copied to all of its outputs.
  runtimeRef: The runtime that this job is laid over. `trainrender runtimes` lists the bundled ones.
  runtimeRef.name: The name of the runtime.
  runtimeRef.kind: ClusterTrainingRuntime, or TrainingRuntime for one in the job's namespace.
  apiGroup: The API group of the runtime, which is always Trainer's.
  trainer: What the training nodes run, in place of what the runtime has.
  image: The image of the training container.
  command: The program and its first arguments, one word to an entry. No shell splits them.
  args: The further arguments. $(NAME) is replaced by that environment variable.
  env: Environment variables. Each replaces the runtime's of the same name.
  numNodes: The number of pods that train.
  numProcPerNode: The processes on each node. By default there is one for each GPU.
  resourcesPerNode: The GPUs, CPUs and memory of each node, merged over the runtime's.
  initializer: What the runtime's initializers fetch before training starts.
  dataset: The dataset to fetch.
  model: The pretrained model to fetch.
  storageUri: Where to fetch it from, such as hf://owner/name or s3://bucket/path.
  secretRef: A Secret whose keys become the initializer's environment variables, such as an access token.
  suspend: Stops the job's pods until this is removed. It applies to a running job.
  activeDeadlineSeconds: Fails the job after this many seconds. The clock runs for each Job on its own.
  managedBy: The controller that Trainer would leave the job to. It is not carried over.
  runtimePatches: Edits to the runtime's pods, such as volumes and node selectors. They are merged in order.
  manager: Who owns this patch, such as example.com/team. Each patch needs its own.
  time: When Trainer first saw the patch. It is ignored.
  trainingRuntimeSpec: The parts of the runtime's spec to change.
  trainingRuntimeSpec.template: The parts of the JobSet to change.
  template.metadata: Labels and annotations for what this template makes.
  template.spec: The spec of what this template makes.
  template: The template of the JobSet, or within that of a Job's pods.
  replicatedJobs: The runtime's jobs to change, each by its name.
  replicatedJobs.name: The name of the runtime's job, such as node or launcher.
  replicatedJobs.template: The parts of its Job to change.
  affinity: Which nodes the pods need or prefer. Unlike a node selector, Kueue leaves it alone.
  containers: The runtime's containers to change, each by its name. The one that trains is called node.
  initContainers: The runtime's init containers to change, each by its name.
  containers.name: The name of the runtime's container.
  initContainers.name: The name of the runtime's init container.
  securityContext: The user, groups and privileges to run with.
  volumeMounts: Where the container mounts the pod's volumes.
  imagePullSecrets: The Secrets that hold the credentials for private registries.
  nodeSelector: Labels that the pods' nodes must have.
  schedulingGates: Gates that keep the pods from being scheduled until they are removed.
  serviceAccountName: The service account that the pods run as.
  terminationGracePeriodSeconds: How long a pod has to save its work after SIGTERM.
  tolerations: The taints that the pods accept. This replaces the runtime's whole list.
  volumes: Volumes for the pods, merged by name.
  labels: Labels for the JobSet, as Trainer 2.0 and 2.1 took them. `trainrender migrate` rewrites this.
  annotations: Annotations for the JobSet, as Trainer 2.0 and 2.1 took them. `trainrender migrate` rewrites this.
  podSpecOverrides: Trainer 2.0's form of runtimePatches. `trainrender migrate` rewrites this.
  podTemplateOverrides: Trainer 2.1's form of runtimePatches. `trainrender migrate` rewrites this.
  targetJobs: The runtime's jobs that the override applies to.
  targetJobs.name: The name of the runtime's job.

  # A runtime
  mlPolicy: The framework whose variables the nodes get, and how many nodes there are by default.
  torch: Gives the nodes the PET_* variables that torchrun reads. Write `{}` for the defaults.
  torch.numProcPerNode: The default processes on each node, as Trainer 2.0 and 2.1 took it.
  envInjection: Gives torchrun's variables to further containers.
  targets: The jobs and containers that get them.
  jobName: The name of one of the runtime's jobs.
  containerNames: The names of its sidecars or init containers.
  elasticPolicy: Lets training go on with fewer nodes. Trainer itself refuses this field.
  minNodes: The fewest nodes to train with.
  maxNodes: The most nodes to train with.
  maxRestarts: How often torchrun may restart its processes.
  metrics: What an autoscaler would watch. It has no effect.
  elasticPolicy.successPolicy: With AllWorkers, every node must succeed. Otherwise the first decides.
  elasticPolicy.failurePolicy: With ByMinReplicas, failed nodes are replaced for as long as the minimum is left.
  mpi: Gives the jobs launcher and node an SSH key, and the launcher a hostfile.
  mpi.numProcPerNode: The slots of each node. By default there is one for each GPU.
  mpiImplementation: The MPI in the image, which decides the hostfile's format and the variables.
  runLauncherAsNode: Whether the launcher trains too, as one of the nodes.
  sshAuthMountPath: The folder that the SSH key is mounted in, which is .ssh in the user's home.
  jax: Gives the nodes the JAX_* variables. Write `{}`.
  xgboost: Gives the nodes the DMLC_* variables. Write `{}`.
  paddle: Gives the nodes the PADDLE_* variables. Trainer itself refuses this field.
  numServers: How many of the nodes are parameter servers.
  flux: Trainer's policy for the Flux Framework. It is not supported.
  podGroupPolicy: The gang scheduler that starts the nodes together.
  coscheduling: Makes a PodGroup for the coscheduling plugin.
  scheduleTimeoutSeconds: How long the scheduler waits for the whole gang.
  kai: Makes PodGroups for KAI Scheduler. Trainer itself refuses this field.
  queue: The scheduler's queue that the job waits in.
  volcano: Makes a PodGroup for Volcano.
  networkTopology: How close together Volcano places the gang.
  highestTierAllowed: The highest tier of the network that the gang may span.
  mode: With hard, the tier is a limit. With soft, it is a wish.

  # A RenderConfig
  paths: The files and folders that hold the jobs. Like every path here, they are relative to this file.
  kustomize: A folder to build with kustomize, as a source.
  outputDir: The folder that `trainrender build` writes.
  lock: Keeps each job's outputs as they are until its own source changes.
  extends: Configs to lay this one over, in order.
  runtimes: Files and folders with further runtimes to look in.
  bundledRuntimes: Whether a job may fall back to a runtime that ships with trainrender.
  namespace: The namespace of the jobs and runtimes that name none.
  templates: One or more folders of Jinja templates, which patch every JobSet and add objects.
  values: What templates and rules read as `values`.
  rules: Folders of Jinja rules, which may refuse a job.
  allowKinds: The kinds that the sources and the output folder may hold beside jobs and their outputs. Unset, all are allowed.
  allowSkip: Whether trainrender/skip may take a job past the rules.
  sshKeys: How MPI jobs get their keys. They are derived from a seed, random, or external if you make the Secrets.
  inputs: Whether the jobs and runtimes stay in the output. With auto, they stay only in a kpt package.
  clusterDomain: The cluster's DNS domain, for the search domains of MPI jobs.
  gangScheduler: The gang scheduler of the legacy kinds.
  jobsetVersion: The cluster's version of JobSet, from 0.8 to 0.12. What it lacks is an error.
  accelerators: For each resource name or device class, the processes to start for one unit.
  ignore: The codes of the warnings to silence.
  allowFields: The names of fields to let through, though the schema lacks them.
  strict: Makes warnings into errors.
