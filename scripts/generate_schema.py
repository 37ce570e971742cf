"""Write the structure of Kubernetes' and JobSet's types to generator/trainrender/kube/types.json.

    pip install kubeflow-trainer-api==2.3.0
    python scripts/generate_schema.py

That package has the names, types and enums. The tables below add what it lacks, and tests/test_crds.py holds the
result against the real CRDs.
"""

from __future__ import annotations

import ast
import importlib
import inspect
import json
import re
import typing
from pathlib import Path
from typing import Any

Schema = dict[str, Any]

OUTPUT = Path(__file__).parent.parent / "generator/trainrender/kube/types.json"
ROOTS = ("JobsetV1alpha2JobSetSpec", "IoK8sApimachineryPkgApisMetaV1ObjectMeta")
STRING: Schema = {"type": "string"}
SCALARS: dict[str, Schema] = {
    "str": STRING,
    "datetime": STRING,
    "bool": {"type": "boolean"},
    "Quantity": {"type": ["string", "number"], "format": "quantity"},
    "IntOrString": {"type": ["integer", "string"], "format": "int32"},
    "Any": {},
}
LONG_FIELDS = {
    *("activeDeadlineSeconds", "terminationGracePeriodSeconds", "seconds", "tolerationSeconds", "expirationSeconds"),
    *("runAsUser", "runAsGroup", "fsGroup", "supplementalGroups", "generation", "deletionGracePeriodSeconds"),
}
BY_NAME = ("containers", "initContainers", "ephemeralContainers", "env", "claims", "imagePullSecrets", "volumes")
LIST_KEYS = {
    **{field: ["name"] for field in (*BY_NAME, "resourceClaims", "schedulingGates", "replicatedJobs", "dependsOn")},
    "ports": ["containerPort", "protocol"],
    "volumeMounts": ["mountPath"],
    "volumeDevices": ["devicePath"],
    "hostAliases": ["ip"],
    "conditions": ["type"],
    "topologySpreadConstraints": ["topologyKey", "whenUnsatisfiable"],
}
FAILURE_ACTIONS = ["FailJobSet", "RestartJobSet", "RestartJobSetAndIgnoreMaxRestarts", "RestartJob"]
EXTRAS: dict[str, Schema] = {
    "ContainerPort.protocol": {"default": "TCP", "enum": ["SCTP", "TCP", "UDP", ""]},
    "Container.resources": {"default": {}},
    "EnvVar.value": {"default": ""},
    "VolumeMount.readOnly": {"default": False},
    "ResourceFieldSelector.divisor": {"default": "0"},
    "PodFailurePolicyOnExitCodesRequirement.values": {"uniqueItems": True},
    "ContainerRestartRuleOnExitCodes.values": {"uniqueItems": True},
    "ObjectMeta.managedFields": {"items": {}},
    "JobSetSpec.ttlSecondsAfterFinished": {"minimum": 0},
    "JobSetSpec.volumeClaimPolicies": {"maxItems": 50},
    "JobSetVolumeClaimPolicy.templates": {"maxItems": 50},
    "JobSetVolumeRetentionPolicy.whenDeleted": {"enum": ["Delete", "Retain"]},
    "JobSetReplicatedJob.dependsOn": {"maxItems": 5},
    "JobSetReplicatedJob.replicas": {"default": 1},
    "JobSetReplicatedJob.groupName": {"default": "default"},
    "JobSetDependsOn.status": {"enum": ["Ready", "Complete"]},
    "JobSetSuccessPolicy.operator": {"enum": ["All", "Any"]},
    "JobSetStartupPolicy.startupPolicyOrder": {"enum": ["AnyOrder", "InOrder"]},
    "JobSetFailurePolicy.restartStrategy": {
        "enum": ["Recreate", "BlockingRecreate", "InPlaceRestart"],
        "default": "Recreate",
    },
    "JobSetFailurePolicyRule.action": {"enum": [*FAILURE_ACTIONS, "RestartJobAndIgnoreMaxRestarts"]},
}
# A CRD keeps only these fields of a template's metadata.
TEMPLATE_METADATA = ("annotations", "finalizers", "labels", "name", "namespace")


def short_name(model: Any) -> str:
    name = re.sub(r"^IoK8s\w*?(V1|ApiResource|UtilIntstr)", "", model.__name__)
    return re.sub("^JobsetV1alpha2(JobSet)?", "JobSet", name)


def type_schema(annotation: Any, field: str, types: dict[str, Schema]) -> Schema:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (typing.Union, typing.Annotated):
        return type_schema(arguments[0], field, types)
    if origin is list:
        keys = {"x-kubernetes-list-map-keys": LIST_KEYS[field]} if field in LIST_KEYS else {}
        return {"type": "array", "items": type_schema(arguments[0], field, types), **keys}
    if origin is dict:
        return {"type": "object", "additionalProperties": type_schema(arguments[1], field, types)}
    name = short_name(annotation)
    if name == "int":
        return {"type": "integer", "format": "int64" if field in LONG_FIELDS else "int32"}
    if name in SCALARS:
        return SCALARS[name]
    if name not in types:
        types[name] = model_schema(annotation, types)
    return {"$ref": "#/$defs/TemplateMeta", "default": {}} if name == "ObjectMeta" else {"$ref": f"#/$defs/{name}"}


def model_schema(model: Any, types: dict[str, Schema]) -> Schema:
    properties, required = {}, []
    for attribute, info in model.model_fields.items():
        field = info.alias or attribute
        schema = type_schema(info.annotation, field, types)
        if validator := getattr(model, f"{attribute}_validate_enum", None):
            schema = with_enum(schema, validator, info.is_required())
        properties[field] = schema | EXTRAS.get(f"{short_name(model)}.{field}", {})
        if info.is_required():
            required.append(field)
    record = {"type": "object", "properties": properties, "additionalProperties": False}
    return record | ({"required": sorted(required)} if required else {})


def with_enum(schema: Schema, validator: Any, required: bool) -> Schema:
    """The package keeps an enum's values only in the source of its validator."""
    values = ast.literal_eval(re.findall(r"set\((\[.*?\])\)", inspect.getsource(validator))[0])
    if "items" in schema:
        return schema | {"items": STRING | {"enum": values}}
    return schema | ({"enum": values} if required else {"enum": sorted({*values, ""}), "default": ""})


def main() -> None:
    models = importlib.import_module("kubeflow_trainer_api.models")
    types: dict[str, Schema] = {}
    for root in ROOTS:
        type_schema(getattr(models, root), "", types)
    metadata = types["ObjectMeta"]
    types["TemplateMeta"] = metadata | {"properties": {key: metadata["properties"][key] for key in TEMPLATE_METADATA}}
    del types["ManagedFieldsEntry"]
    lines = (f"{json.dumps(name)}:{json.dumps(types[name], separators=(',', ':'))}" for name in sorted(types))
    OUTPUT.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
