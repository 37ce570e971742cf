"""Every object of the output folder gets a verdict, whoever wrote it."""

import json
import os
from pathlib import Path

import pytest

from tests.manifests import dump, legacy, mpi_runtime, patched, render, runtime, trainjob
from tests.objects import CLAIM, CONFIG, EDIT_IDS, EDITS, JOB, SECRET, edited, thing
from tests.repositories import commit, edit, locked_config

CAP = "{% if total_gpus > 8 %}{{ deny('too many in ' ~ source_file) }}{% endif %}"
TWO_GPUS = {"limits": {"nvidia.com/gpu": 2}}
GPUS = {"resourcesPerNode": {"limits": {"nvidia.com/gpu": 8}}}


def by_hand(nodes):
    (jobset,) = render(runtime(), trainjob(numNodes=nodes, **GPUS))
    return jobset | {"metadata": {"name": "big", "namespace": "ml"}}


def mounting(**source):
    return trainjob(spec=patched({"volumes": [{"name": "v", **source}]}))


@pytest.mark.parametrize(("item", "field", "value", "is_refused"), EDITS, ids=EDIT_IDS)
def test_an_edit_that_the_server_refuses_fails_the_gate(item, field, value, is_refused, cli, folder):
    folder({"old.yaml": dump(item), "new.yaml": dump(edited(item, field, value))})
    run = cli("diff", "old.yaml", "new.yaml", "--fail-on=refused", "--format=json")
    assert run.code == is_refused
    assert ("refused" in [each["verdict"] for each in json.loads(run.out)["objects"]]) == is_refused
    assert "hunter2" not in run.out
    assert "aHVudGVyMg" not in run.out


def test_objects_are_listed_apart_and_the_summary_counts_jobs(deploy, cli):
    deploy(CONFIG | {"immutable": True})
    deploy(edited(CONFIG | {"immutable": True}, "data.a", "2"), merge=False)
    report = json.loads(cli("diff", "--base=HEAD", "--format=json").out)
    change = {"object": "ConfigMap ml/thing", "path": "data.a", "old": "1", "new": "2"}
    assert report["objects"] == [
        {"kind": "ConfigMap", "namespace": "ml", "name": "thing", "verdict": "refused", "changes": [change]}
    ]
    assert set(report["summary"].values()) == {0}
    assert (
        cli("diff", "--base=HEAD").out
        == 'Other objects\n  ConfigMap ml/thing: refused\n    data.a: "1" -> "2" (immutable)\n\n0 in place, 0 refused, 0 started anew, 0 removed; 1 other object refused\n'
    )
    comment = cli("diff", "--base=HEAD", "--format=markdown").out
    assert "0 in-place; 1 other object refused.**" in comment
    assert "The cluster refuses this edit" in comment


def test_a_refused_edit_of_a_jobs_own_object_refuses_the_job(deploy, gate, folder):
    template = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ name }}}\nimmutable: true\ndata: {a: one}"
    folder({"t/objects/a.yaml.j2": template, "trainrender.yaml": locked_config(templates="t")})
    deploy(trainjob())
    edit("t/objects/a.yaml.j2", "one", "two")
    assert gate("--update=demo") == {"demo": "refused"}


@pytest.mark.parametrize(
    ("item", "code"), [(CLAIM, 1), (trainjob(metadata={"annotations": {"trainrender/skip": "true"}}), 1), (CONFIG, 0)]
)
def test_a_removal_fails_if_it_loses_data_or_stops_a_job(item, code, deploy, cli):
    deploy(item)
    deploy(merge=False)
    assert cli("diff", "--base=HEAD", "--fail-on=removed").code == code
    assert cli("diff", "--base=HEAD", "--fail-on=refused,restarted,new").code == 0


@pytest.mark.parametrize(
    ("item", "job"),
    [
        (CLAIM, mounting(persistentVolumeClaim={"claimName": "thing"})),
        (SECRET, mounting(secret={"secretName": "thing"})),
        (CONFIG | {"metadata": {"name": "thing"}}, mounting(configMap={"name": "thing"})),
    ],
)
def test_removing_what_a_remaining_job_names_is_a_warning(item, job, deploy, cli):
    deploy(item, job)
    deploy(job, merge=False)
    assert (
        f"warning: TrainJob demo: names the {item['kind']} thing, which this change removes"
        in cli("diff", "--base=HEAD").err
    )
    assert cli("diff", "--base=HEAD", "--fail-on=refused", "--strict").code == 1
    deploy(merge=False)
    assert cli("diff", "--base=HEAD").err == ""


def test_a_namesake_in_another_namespace_is_not_used(deploy, cli):
    job = mounting(persistentVolumeClaim={"claimName": "thing"})
    deploy(edited(CLAIM, "metadata.namespace", "other"), job)
    deploy(job, merge=False)
    assert cli("diff", "--base=HEAD").err == ""


def test_an_ssh_secret_that_leaves_the_folder_is_seen(deploy, cli, folder, seeded):
    folder({"runtime.yaml": dump(mpi_runtime()), "trainrender.yaml": locked_config(sshKeys="derived")})
    deploy(trainjob())
    assert cli("diff", "--base=HEAD", "--update=demo").code == 0
    folder({"trainrender.yaml": locked_config(sshKeys="external")})
    run = cli("diff", "--base=HEAD", "--update=demo")
    assert "Secret demo-mpi-ssh-auth: removed" in run.out
    assert "[still-used]" in run.err


def test_a_stored_key_that_changes_is_refused_and_not_shown(deploy, cli, folder, gate):
    folder({"runtime.yaml": dump(mpi_runtime()), "trainrender.yaml": locked_config(sshKeys="random")})
    deploy(trainjob())
    deploy(trainjob(), flags=["--update=demo"], merge=False)
    assert gate() == {"demo": "refused"}
    assert 'data: "(hidden)" -> "(hidden)"' in cli("diff", "--base=HEAD").out


def test_editing_a_configmap_that_a_job_reads_gets_a_note(deploy, cli):
    job = mounting(configMap={"name": "thing"})
    deploy(CONFIG, job)
    deploy(edited(CONFIG, "metadata.labels.a", "b"), job, merge=False)
    assert cli("diff", "--base=HEAD").err == ""
    deploy(edited(CONFIG, "data.a", "2"), job, merge=False)
    assert "info: TrainJob demo: reads the ConfigMap thing" in cli("diff", "--base=HEAD").err


def test_a_job_that_changes_its_namespace_gets_a_note(deploy, cli):
    deploy(trainjob())
    deploy(trainjob(metadata={"namespace": "other"}), merge=False)
    assert "leaves the namespace ml, so it trains again" in cli("diff", "--base=HEAD").err


@pytest.mark.parametrize(
    "place",
    ["out/ml/big.yaml", "out/big.yml", "out/.hidden/deep/big.json", "out/ml/kustomization.yaml", "jobs/big.yaml"],
)
def test_a_jobset_written_by_hand_is_judged_counted_and_ruled_on(place, deploy, cli, folder, gate):
    folder({"rules/cap.j2": CAP, "trainrender.yaml": locked_config(rules=["rules"])})
    deploy(trainjob())
    folder({place: json.dumps(by_hand(8))})
    assert gate() == {"big": "new"}
    run = cli("diff", "--base=HEAD", "--fail-on=refused", "--format=markdown")
    assert run.code == 1
    assert f"too many in {place} [rule:cap]" in run.out.partition("0 refused")[0]
    assert "64 GPUs start" in run.out
    assert cli("build").code == 0
    assert (place in cli("build", "--check").err) == place.startswith("out")
    commit()
    assert cli("diff", "--base=HEAD") == (0, "0 in place, 0 refused, 0 started anew, 0 removed\n", "")
    folder({place: dump(by_hand(1))})
    assert gate() == {"big": "refused"}
    os.remove(place)
    assert gate() == {"big": "removed"}


@pytest.mark.parametrize(
    "item",
    [
        edited(JOB, "spec.parallelism", 3),
        trainjob(numNodes=3, resourcesPerNode=TWO_GPUS),
        legacy("PyTorchJob", container={"resources": TWO_GPUS}, Master=1, Worker=2),
    ],
)
def test_the_gpus_of_other_workloads_are_counted(item, deploy, cli, folder):
    deploy()
    folder({"out/job.yaml": dump(item)})
    assert "6 GPUs start" in cli("diff", "--base=HEAD", "--format=markdown").out


def test_a_kustomization_is_no_manifest(deploy, cli, folder, gate):
    deploy(trainjob())
    folder(
        {
            "out/kustomization.yaml": "resources: [ml/demo.yaml]",
            "out/ml/kustomization.yml": dump(thing("kustomize.config.k8s.io/v1beta1", "Kustomization")),
        }
    )
    assert cli("build", "--check") == (0, "", "")
    assert gate() == {}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (dump(by_hand(8) | {"metadata": {"name": "demo", "namespace": "ml"}}), "is in the output folder twice"),
        (dump(by_hand(8)) + "kind: JobSet\n", "[duplicate-key]"),
        (dump(edited(by_hand(8), "spec.replicatedJobs.0.replicas", "x")), "is no valid JobSet"),
    ],
)
def test_a_manifest_that_cannot_be_judged_fails_the_gate(text, words, deploy, cli, folder):
    folder({"rules/cap.j2": CAP, "trainrender.yaml": locked_config(rules=["rules"], namespace="ml")})
    deploy(trainjob())
    folder({"out/zz.yaml": text})
    run = cli("diff", "--base=HEAD", "--fail-on=refused")
    assert run.code == 1
    assert words in run.err
    assert words in cli("validate", "--config=trainrender.yaml", "--audit").err


def test_a_link_in_the_folder_publishes_no_file_of_the_machine(deploy, cli, tmp_path_factory):
    deploy()
    outside = tmp_path_factory.mktemp("outside") / "a.yaml"
    outside.write_text(dump(edited(CONFIG, "metadata.name", "private")))
    Path("out/a.yaml").symlink_to(outside)
    run = cli("diff", "--base=HEAD", "--format=json")
    assert "[outside-repository]" in run.err
    assert "private" not in run.out


def test_a_claim_that_a_job_loses_counts_as_removed(deploy, cli, folder):
    folder({"t/objects/a.yaml.j2": dump(CLAIM), "trainrender.yaml": locked_config(templates="t", namespace="ml")})
    deploy(trainjob())
    folder({"t/objects/a.yaml.j2": ""})
    assert cli("diff", "--base=HEAD", "--update=demo", "--fail-on=removed").code == 1


def test_spelling_out_the_projects_namespace_removes_nothing(deploy, gate):
    deploy(edited(CLAIM, "metadata.namespace", None))
    deploy(CLAIM, merge=False)
    assert gate() == {"thing": "in-place"}
