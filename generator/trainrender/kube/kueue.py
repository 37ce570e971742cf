"""Name what Kueue reads and writes on a JobSet. admission/topology.py has the annotations of its pods."""

from trainrender.documents import Object, dig

PREFIX = "kueue.x-k8s.io/"
QUEUE = "kueue.x-k8s.io/queue-name"
PRIORITY_CLASS = "kueue.x-k8s.io/priority-class"
MAX_EXEC_TIME = "kueue.x-k8s.io/max-exec-time-seconds"
PREBUILT_WORKLOAD = "kueue.x-k8s.io/prebuilt-workload-name"
ELASTIC_JOB = "kueue.x-k8s.io/elastic-job"
GATED_BY = "kueue.x-k8s.io/admission-gated-by"
MULTIKUEUE = "kueue.x-k8s.io/multikueue"  # a value of managedBy
FLAVOR_FIELDS = ("nodeSelector", "tolerations")  # of a pod: a flavor adds to these, and an apply replaces them whole


def is_queued(jobset: Object) -> bool:
    """Tell whether the JobSet names a queue."""
    return QUEUE in (dig(jobset, "metadata", "labels") or ())
