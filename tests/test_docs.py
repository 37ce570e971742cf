import os
import re
import subprocess
import sys

import pytest

from tests.manifests import ROOT, dump, load
from tests.readme import blocks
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


BASE, *RECIPES = re.findall(r"(?ms)^```yaml\n(.*?)^```$", (ROOT / "docs/jobs/recipes.md").read_text())
RESULTS = ["imagenet", "hugging-face", "h100", "queue-name", "IPC_LOCK", "BlockingRecreate", "3e-4"]


@pytest.mark.parametrize(("recipe", "result"), list(zip(RECIPES, RESULTS, strict=True)), ids=RESULTS)
def test_a_recipe_renders_with_no_finding(recipe, result, cli):
    (job,) = load(BASE)
    merge(job, load(recipe)[0])
    run = cli("--strict", stdin=dump(job))
    assert (run.code, run.err) == (0, "")
    assert result in run.out
