"""A project to ask about, and the recorded states of its jobs."""

import json

from tests.cluster.recording import STATES
from tests.manifests import dump, trainjob


def job(name="demo", annotations=None, labels=None, uses="torch-distributed", **trainer):
    metadata = {"name": name, "annotations": annotations or {}, "labels": labels or {}}
    trainer = {"numNodes": 2, "image": "example.com/train:1", "command": ["train"], **trainer}
    return trainjob(uses, metadata, **trainer)


def project(*jobs, **settings):
    """The files of a project, with one for each job."""
    spec = {"paths": ["jobs"], "outputDir": "rendered", "sshKeys": "external", **settings}
    config = {"apiVersion": "trainrender/v1", "kind": "RenderConfig", "metadata": {"name": "test"}, "spec": spec}
    files = {f"jobs/{each['metadata']['name'] or each['metadata']['generateName']}.yaml": dump(each) for each in jobs}
    return {"trainrender.yaml": dump(config), **files}


def recorded(state):
    return json.loads((STATES / f"{state}.json").read_text())["items"]


def of_kind(kind, objects):
    return [each for each in objects if each["kind"] == kind]
