"""The files of the output folder are told from the user's own, and read back as they were written."""

import json
import shutil
from pathlib import Path

from tests.manifests import ROOT, dump, mpi_runtime, trainjob
from tests.repositories import commit, jobset_in, locked_config, tree


def test_a_users_file_that_mentions_the_annotation_is_kept(build, folder):
    build(trainjob())
    folder({"out/kustomization.yaml": "# Leave trainrender/lock alone.\nresources: [demo.yaml]\n"})
    before = tree()
    build()
    assert tree() == before


def test_a_seal_marks_a_file_that_has_become_json(build, bump, folder):
    build(trainjob())
    folder({"out/demo.yaml": json.dumps(jobset_in("out/demo.yaml")).replace("&", "\\u0026")})
    before = tree()
    bump()
    build()
    assert tree() == before


def test_a_copy_does_not_take_the_place_of_an_output(build):
    build(trainjob())
    before = tree()
    shutil.copy("out/demo.yaml", "out/demo-copy.yaml")
    build()
    assert tree() == before


def test_all_that_is_made_with_the_key_stays_and_is_not_shown(build, cli, folder):
    more = '---\n{apiVersion: a.io/v1, kind: Vault, metadata: {name: "{{ name }}"}, key: {{ private_key | tojson }}}\n'
    template = (ROOT / "templates/ssh-secret.yaml.j2").read_text() + more
    settings = locked_config(templates="t", sshKeys="random")
    folder({"runtime.yaml": dump(mpi_runtime()), "t/ssh-secret.yaml.j2": template, "trainrender.yaml": settings})
    build(trainjob())
    before = tree()
    build()
    assert tree() == before
    commit()
    build(trainjob(metadata={"labels": {"a": "b"}}))
    build(flags=["--check"])
    report = cli("diff", "--base=HEAD", "--update=demo").out
    assert "1 in place" in report
    assert "Vault" not in report


def test_a_job_without_a_namespace_stays_so_when_the_option_is_set(build, cli, folder, monkeypatch):
    monkeypatch.setenv("TRAINRENDER_SSH_SEED", "0123456789abcdef" * 4)
    folder({"runtime.yaml": dump(mpi_runtime())})
    build(trainjob())
    secret = cli("ssh-secret", "--config=trainrender.yaml").out
    commit()
    folder({"trainrender.yaml": locked_config(namespace="other")})
    assert cli("diff", "--base=HEAD").code == 0
    assert cli("ssh-secret", "--config=trainrender.yaml").out == secret != ""


def test_a_seal_in_a_comment_does_not_vouch_for_a_file(build, folder):
    build(trainjob(), trainjob(metadata={"name": "other"}, numNodes=8))
    own, other = (Path(f"out/{name}.yaml").read_text() for name in ("demo", "other"))
    seal = jobset_in("out/demo.yaml")["metadata"]["annotations"]["trainrender/lock"]
    assert seal in own
    folder({"out/demo.yaml": other.replace("v=1&source=", "v=1\\x26source=") + f"# {seal}\n"})
    assert "the output of TrainJob demo has been edited" in build(code=1)


def test_a_job_may_ship_the_text_of_a_seal(build, bump, folder):
    folder({"jobs/notes.txt": f"v=1&source={'0' * 32}\n"})
    build(trainjob(metadata={"annotations": {"trainrender/files": "notes.txt"}}))
    before = tree()
    bump()
    assert "holds back 1 job" in build()
    assert tree() == before
