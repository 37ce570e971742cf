"""From the kinds of the training and MPI operators to a plan."""

from types import MappingProxyType

API_VERSIONS = MappingProxyType(
    dict.fromkeys(("PyTorchJob", "PaddleJob", "TFJob", "XGBoostJob", "JAXJob"), "kubeflow.org/v1")
    | {"MPIJob": "kubeflow.org/v2beta1"}
)
