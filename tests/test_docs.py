import os
import re
import time
from pathlib import Path

import pytest

from tests import cluster_stub
from tests.cluster.test_status import applied
from tests.manifests import ROOT, dump, load
from tests.pages import File, blocks, readme_terminal, steps
from tests.repositories import jobset_in, tree
from trainrender.kube.merge import merge
from trainrender.version import __version__

INDEX = ROOT / "docs/README.md"
MANUAL = sorted((ROOT / "docs").rglob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", ROOT / "SECURITY.md", *MANUAL]


def test_the_readme_shows_what_its_commands_print(tmp_path):
    """`run` needs PyTorch, so tests/e2e/test_tutorial.py has it, and `status` has the next test."""
    terminal = readme_terminal(tmp_path)
    for step in steps("README.md"):
        if isinstance(step, File) or not step.line.startswith(("trainrender run", "trainrender status")):
            terminal.follow(step)
    assert [line.split()[1] for line in terminal.failed] == ["build", "diff"]


def test_the_readme_shows_the_status_of_recorded_jobs(cli, folder, monkeypatch, tmp_path_factory):
    states = {"ablate": "failed-max-restarts", "eval": "queued-never-fits", "sft": "restarted-after-eviction"}
    (job,) = blocks("README.md", "yaml")
    folder({f"jobs/{name}.yaml": job.replace("name: sft", f"name: {name}") for name in states})
    cli("init")
    os.remove("jobs/first.yaml")
    assert cli("build").code == 0
    items = [each for name in states for each in applied(jobset_in(f"rendered/default/{name}.yaml"), states[name])]
    cluster_stub.install(tmp_path_factory.mktemp("bin"), monkeypatch, {"items": items})
    monkeypatch.setattr(time, "time", lambda: 1798368000)  # 10:40 on the day of the recordings
    assert cli("status") == (0, dict(steps("README.md"))["trainrender status"], "")


def test_the_readme_names_this_release():
    assert f"This is release {__version__}," in (ROOT / "README.md").read_text()


def test_the_index_links_every_page():
    assert "(docs/README.md)" in (ROOT / "README.md").read_text()
    index = INDEX.read_text()
    names = [page.relative_to(INDEX.parent).as_posix() for page in MANUAL if page != INDEX]
    assert [name for name in names if f"]({name})" not in index] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


RECIPES_PAGE = (ROOT / "docs/jobs/recipes.md").read_text()
SECTIONS = [re.findall(r"(?ms)^```yaml\n(.*?)^```$", section) for section in RECIPES_PAGE.split("\n## ")]
(BASE,), *RECIPES = filter(None, SECTIONS)
RESULTS = [
    "claimName: imagenet",
    "hugging-face",
    "h100",
    "queue-name",
    "IPC_LOCK",
    "BlockingRecreate",
    "3e-4",
    "SmolLM2",
    "name: evaluate",
    "namespace: prod",
]


def with_jobs(runtime, entries):
    """Lays the entries over the runtime's replicated jobs, in the entries' order."""
    spec = runtime["spec"]["template"]["spec"]
    present = {job["name"]: job for job in spec["replicatedJobs"]}
    spec["replicatedJobs"] = [present.get(entry["name"], {}) | entry for entry in entries]
    return runtime


@pytest.mark.parametrize(("recipe", "result"), list(zip(RECIPES, RESULTS, strict=True)), ids=RESULTS)
def test_a_recipe_renders_with_no_finding(recipe, result, cli, folder):
    folder({})
    cli("init")
    os.remove("jobs/first.yaml")
    (job,), projects = load(BASE), ["."]
    for block in recipe:
        if block.startswith("- "):
            (runtime,) = load(cli("runtimes", "torch-distributed").out)
            folder({"runtimes/torch.yaml": dump(with_jobs(runtime, load(f"jobs:\n{block}")[0]["jobs"]))})
        elif "kind: RenderConfig" in block:
            folder({"prod/trainrender.yaml": block})
            projects.append("prod")
        else:
            merge(job, load(block)[0])
    folder({"jobs/sft.yaml": dump(job), "jobs/train.py": "print('training')"})
    run = cli("build", *projects, "--strict")
    assert (run.code, re.sub(r"(?m)^created .*\n", "", run.err)) == (0, "")
    outputs = b"".join(tree(Path(projects[-1], "rendered")).values()).decode()
    assert result in outputs
    assert "print('training')" in outputs
