"""Describe what the legacy kinds have in common: roles, each with a pod template, and a runPolicy."""

from typing import NamedTuple

from trainrender.kube.limits import MAX_PODS, POD_COUNT
from trainrender.kube.schema import (
    BOOLEAN,
    LONG,
    NATURAL,
    QUANTITY,
    STRING,
    Schema,
    choice,
    record,
    ref,
    resource,
)

_ROLE = record(
    "template",
    replicas={**NATURAL, "maximum": MAX_PODS},
    restartPolicy=choice(("Always", "OnFailure", "Never", "ExitCode", ""), ""),
    template=ref("PodTemplateSpec"),
)
_RUN_POLICY = record(
    activeDeadlineSeconds={**LONG, "minimum": 1},
    backoffLimit=NATURAL,
    cleanPodPolicy=choice(("None", "Running", "All", ""), ""),
    managedBy=STRING,
    schedulingPolicy=record(
        minAvailable=POD_COUNT,
        minResources={"type": "object", "additionalProperties": QUANTITY},
        priorityClass={**STRING, "default": ""},
        queue={**STRING, "default": ""},
        scheduleTimeoutSeconds=NATURAL,
    ),
    suspend={**BOOLEAN, "default": False},
    ttlSecondsAfterFinished=NATURAL,
)


class Role(NamedTuple):
    """A Role is one replica type of a legacy kind, such as Master or Worker."""

    name: str
    restart: str  # its default restartPolicy
    single: bool = False  # it has at most one pod
    required: bool = False
    replicas: int = 1  # by default


class Definition(NamedTuple):
    """A Definition holds what the operator knew about one legacy kind."""

    framework: str
    field: str  # which holds the roles
    roles: tuple[Role, ...]
    container: str | None  # the one that trains; None for the first
    port_name: str | None
    port: int | None
    more_fields: dict[str, Schema]

    def schema(self) -> Schema:
        """Build the JSON Schema of the whole kind."""
        roles = record(**{role.name: _ROLE for role in self.roles})
        return resource(
            record(self.field, **{self.field: roles}, runPolicy={**_RUN_POLICY, "default": {}}, **self.more_fields)
        )
