"""These are Kubernetes' bounds on what we emit."""

from trainrender.kube.schema import COUNT

MAX_PODS = 100_000  # in an Indexed Job
MAX_INT32 = 2**31 - 1
MAX_ANNOTATION_BYTES = 256 * 2**10  # of one object
MAX_DATA_BYTES = 2**20  # in a ConfigMap or Secret
POD_COUNT = {**COUNT, "maximum": MAX_PODS}
