"""From the kinds of the training and MPI operators to a plan."""

from types import MappingProxyType

API_VERSIONS = MappingProxyType({"PyTorchJob": "kubeflow.org/v1", "PaddleJob": "kubeflow.org/v1"})
