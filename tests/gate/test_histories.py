"""In a random history of a repository, the gate's verdicts follow from the two output folders alone."""

import json
import os
import random
import shutil
from pathlib import Path

import pytest

from tests.manifests import dump, load, trainjob
from tests.objects import CONFIG, edited
from tests.repositories import HASHED, commit, locked_config, runtime_with


class Repository:
    def __init__(self, seed, folder):
        self.random, self.folder = random.Random(seed), folder
        self.project, self.outputs, self.objects, self.by_hand = "p0", "out", {}, {}
        self.lock, self.image = self.random.random() < 0.7, 0
        self.save()

    def save(self):
        files = {
            "trainrender.yaml": locked_config(outputDir=self.outputs, lock=self.lock, namespace="ml"),
            "runtime.yaml": runtime_with(f"image:{self.image}"),
            "jobs/all.yaml": dump(*self.objects.values()),
        }
        self.folder({f"{self.project}/{name}": text for name, text in files.items()})

    def step(self):
        name, number = self.random.choice("abcd"), self.random.randrange(1000)
        match self.random.choice(
            ["job"] * 4 + ["label", "delete", "runtime", "configmap", "by hand", "move", "outputs"]
        ):
            case "job":
                self.objects[name] = trainjob(
                    metadata={"name": name, **self.random.choice([{}, HASHED])}, numNodes=1 + number % 3
                )
            case "label" if name in self.objects:
                self.objects[name] = edited(self.objects[name], "metadata.labels.a", f"v{number}")
            case "delete":
                self.objects.pop(name, None)
            case "runtime":
                self.image = number
            case "configmap":
                self.objects["map"] = edited(CONFIG, "data.a", str(number % 2)) | {"immutable": number % 3 == 0}
            case "by hand":
                self.folder(
                    {
                        f"{self.output_folder}/own/map.yml": dump(
                            edited(CONFIG, "metadata.name", "own") | {"data": {"a": str(number)}}
                        )
                    }
                )
            case "move":
                shutil.move(self.project, f"{self.project}x")
                self.project += "x"
            case "outputs":
                os.rename(self.output_folder, f"{self.output_folder}x")
                self.outputs += "x"
        self.save()

    @property
    def output_folder(self):
        return f"{self.project}/{self.outputs}"

    def deployed(self):
        """What a cluster would hold, by the name of each job or other object."""
        items = ((path, item) for path in Path(self.output_folder).rglob("*.y*ml") for item in load(path.read_text()))
        return {path.stem if item["kind"] == "JobSet" else item["metadata"]["name"]: item for path, item in items}


def predicted(old, new):
    if not (old and new):
        return "new" if new else "removed"
    if old["metadata"]["name"] != new["metadata"]["name"]:
        return "restarted"
    for item in (old, new):
        item["metadata"].get("annotations", {}).pop("trainrender/lock", None)
    is_frozen = old.get("immutable") and (old["data"], True) != (new["data"], new["immutable"])
    return "refused" if old.get("spec") != new.get("spec") or is_frozen else "in-place" if old != new else None


@pytest.mark.parametrize("seed", range(12))
def test_a_history(seed, cli, folder):
    repository = Repository(seed, folder)
    seen = set()

    def verdicts():
        run = cli("diff", "--base=HEAD", "--format=json", repository.project)
        assert run.out, run.err
        return {each["name"]: each["verdict"] for part in ("jobs", "objects") for each in json.loads(run.out)[part]}

    assert cli("build", repository.project).code == 0
    for _ in range(10):
        commit()
        old = repository.deployed()
        for _ in range(3):
            repository.step()
        if repository.random.random() < 0.3:
            continue  # merged with no build
        before_the_build = verdicts()
        assert cli("build", repository.project).code == 0
        new = repository.deployed()
        expected = {name: verdict for name in old | new if (verdict := predicted(old.get(name), new.get(name)))}
        assert verdicts() == before_the_build == expected
        seen.update(expected.values())
    assert len(seen) > 1
