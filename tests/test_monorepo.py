"""A year in the life of examples/monorepo, through the command line."""

import json
import os
import shutil
from pathlib import Path

from tests.manifests import ROOT, main_of
from tests.repositories import commit, edit, git, jobset_in, objects_of, tree


def add_job(path, name):
    Path(path).write_text(Path("teams/speech/asr.yaml").read_text().replace("name: asr", f"name: {name}"))


def test_a_year(cli, folder):
    shutil.copytree(ROOT / "examples/monorepo", folder({}), dirs_exist_ok=True)
    commit()
    assert cli("build", "--check") == (0, "", "")

    def pull_request(*flags):
        """Builds and commits, and returns the gate's verdicts and the outputs that changed."""
        before = tree("rendered")
        assert cli("build", *flags).code == 0
        assert cli("build", "--check").code == 0
        report = json.loads(cli("diff", "--base=HEAD", "--format=json").out)
        commit()
        changed = {name for name, _ in tree("rendered").items() ^ before.items()}
        return {job["name"]: job["verdict"] for job in report["jobs"]}, changed

    edit("platform/runtimes/torch.yaml", "torch:2.12.0", "torch:2.13.0")
    assert pull_request() == ({}, set())
    assert "holds back 3 jobs" in cli("build").err

    edit("platform/templates/patches/nccl.yaml.j2", "NCCL_SOCKET_IFNAME", "GLOO_SOCKET_IFNAME")
    edit("platform/config.yaml", "eth0", "ib0")
    assert pull_request() == ({}, set())

    add_job("teams/speech/tts.yaml", "tts")
    assert pull_request() == ({"tts": "new"}, {"speech/tts.yaml"})
    assert main_of(objects_of("rendered/speech/tts.yaml"))["image"].endswith("2.13.0")

    edit("teams/vision/segmenter.yaml", "numNodes: 2", "numNodes: 3")
    assert pull_request() == ({"segmenter": "restarted"}, {"vision/segmenter.yaml"})

    os.rename("teams/vision/detector.yaml", "teams/vision/big.yaml")
    assert pull_request() == ({}, set())

    edit("teams/speech/tts.yaml", "name: tts", "name: voice")
    assert pull_request() == ({"voice": "new", "tts": "removed"}, {"speech/tts.yaml", "speech/voice.yaml"})

    edit("teams/vision/big.yaml", "spec:\n", "spec:\n  suspend: true\n")
    assert pull_request() == ({"detector": "in-place"}, {"vision/detector.yaml"})
    assert jobset_in("rendered/vision/detector.yaml")["spec"]["suspend"] is True
    assert main_of(objects_of("rendered/vision/detector.yaml"))["image"].endswith("2.12.0")

    assert cli("diff", "--base=HEAD", "--update=asr", "--fail-on=refused,restarted").code == 1
    assert pull_request("--update=speech/asr") == ({"asr": "refused"}, {"speech/asr.yaml"})

    os.remove("teams/vision/big.yaml")
    assert pull_request() == ({"detector": "removed"}, {"vision/detector.yaml"})
    assert cli("build").err == ""

    for name in ("one", "two"):
        git("switch", "--create", name, "main")
        add_job(f"teams/speech/{name}.yaml", name)
        pull_request()
    git("merge", "--no-edit", "one")
    assert cli("build", "--check") == (0, "", "")
    assert {"speech/one.yaml", "speech/two.yaml"} < tree("rendered").keys()
