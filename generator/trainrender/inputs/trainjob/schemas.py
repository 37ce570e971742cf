"""These are the schemas of Trainer's kinds. tests/inputs/test_schemas.py holds them against the real CRDs."""

from collections.abc import Collection

from trainrender.frameworks import FRAMEWORKS, load_framework
from trainrender.gangs import SCHEDULERS
from trainrender.kube.kueue import MULTIKUEUE
from trainrender.kube.limits import POD_COUNT
from trainrender.kube.schema import (
    ANYTHING,
    BOOLEAN,
    COUNT,
    COUNT_OR_WORD,
    LONG,
    STRING,
    STRING_MAP,
    Schema,
    array,
    choice,
    older,
    record,
    ref,
    resource,
    text,
)
from trainrender.plan.patching import POD_PATCH

GROUP = "trainer.kubeflow.org"
API_VERSION = f"{GROUP}/v1alpha1"
CLUSTER_RUNTIME = "ClusterTrainingRuntime"
RUNTIME_KINDS = (CLUSTER_RUNTIME, "TrainingRuntime")
MAX_PATCHES = 16

_CONTROLLER = f"{GROUP}/trainjob-controller"
_NAME = text(253, 1)
_ENV = array(ref("EnvVar"), "name", maxItems=128)
_WORDS = array(text(2**20), maxItems=128)


def _template(spec: Schema) -> Schema:
    return record(metadata={**ref("TemplateMeta"), "default": {}}, spec=spec)


_JOB_PATCH = record("name", name=_NAME, template=_template(record(template=_template(POD_PATCH))))
_PATCH = record(
    "manager",
    manager=_NAME,
    time=STRING,
    trainingRuntimeSpec=record(template=_template(record(replicatedJobs=array(_JOB_PATCH, "name", maxItems=100)))),
)
_INITIALIZER = record(storageUri=text(2048), env=_ENV, secretRef=ref("LocalObjectReference"))
_TRAINER = record(
    image=text(500),
    command=_WORDS,
    args=_WORDS,
    env=_ENV,
    numNodes=POD_COUNT,
    numProcPerNode=COUNT_OR_WORD,
    resourcesPerNode={**ref("ResourceRequirements"), "default": {}},
)
_TARGET_JOBS = array(record("name", name=_NAME), minItems=1)
OLDER_FIELDS = {
    "labels": older(STRING_MAP),
    "annotations": older(STRING_MAP),
    "podSpecOverrides": older(array(record("targetJobs", targetJobs=_TARGET_JOBS, **POD_PATCH["properties"]))),
    "podTemplateOverrides": older(
        array(record("targetJobs", targetJobs=_TARGET_JOBS, **_template(POD_PATCH)["properties"]))
    ),
}
TRAINJOB = resource(
    record(
        "runtimeRef",
        runtimeRef=record(
            "name", name=_NAME, apiGroup=choice([GROUP], GROUP), kind=choice(RUNTIME_KINDS, CLUSTER_RUNTIME)
        ),
        trainer={**_TRAINER, "default": {}},
        initializer={**record(dataset=_INITIALIZER, model=_INITIALIZER), "default": {}},
        runtimePatches=array(_PATCH, "manager", maxItems=MAX_PATCHES),
        suspend={**BOOLEAN, "default": False},
        activeDeadlineSeconds={**LONG, "minimum": 1},
        managedBy=choice([_CONTROLLER, MULTIKUEUE], _CONTROLLER),
        **OLDER_FIELDS,
    )
)

_POD_GROUP_POLICY = record(**{name: SCHEDULERS[name].policy for name in sorted(SCHEDULERS)})


def runtime_schema(named: Collection[str] = FRAMEWORKS) -> Schema:
    """Build the schema of a runtime that names these ML policies. The other frameworks needn't be imported for it."""
    ml_policy = record(
        numNodes=POD_COUNT,
        flux=record(numProcPerNode={**COUNT, "default": 1}),
        **{name: load_framework(name).SCHEMA if name in named else ANYTHING for name in FRAMEWORKS},
    )
    template = _template(ref("JobSetSpec"))
    return resource(record("template", mlPolicy=ml_policy, podGroupPolicy=_POD_GROUP_POLICY, template=template))
