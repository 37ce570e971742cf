import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.manifests import ROOT, dump, load
from tests.readme import blocks
from tests.repositories import tree
from trainrender.kube.merge import merge

INDEX = ROOT / "docs/README.md"
MANUAL = sorted((ROOT / "docs").rglob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", ROOT / "SECURITY.md", *MANUAL]


@pytest.mark.parametrize("session", [part for block in blocks("console") for part in re.split(r"(?m)^\$ ", block)[1:]])
def test_the_readme_shows_what_a_command_prints(session, folder):
    command, _, shown = session.partition("\n")
    folder({"job.yaml": blocks("yaml")[0]})
    env = os.environ | {"PATH": os.pathsep.join((os.path.dirname(sys.executable), os.environ["PATH"]))}
    run = subprocess.run(command, shell=True, capture_output=True, text=True, env=env, timeout=60)
    assert re.fullmatch(r"(?:.*\n)+".join(map(re.escape, shown.split("...\n"))), run.stdout + run.stderr)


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
