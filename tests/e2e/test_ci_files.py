"""The files for GitHub and GitLab pass their linters, and their scripts gate a real clone."""

import json
import os
import re
from pathlib import Path

import pytest
import yaml

from tests.e2e.hosts import environment
from tests.e2e.tools import program, run
from tests.manifests import ROOT
from tests.repositories import commit, edit, git

ACTION = ROOT / "integrations/github/action.yml"
TEMPLATE = ROOT / "integrations/gitlab/trainrender.yml"
PROJECT = "-a $(touch pwned) b"


def read(path):
    return yaml.safe_load(Path(path).read_text())


def test_the_workflows_and_the_action_pass_the_linters(folder):
    steps = [{"uses": "./action", "with": {"project": "a", "base": "b", "fail-on": "c"}}]
    caller = {"on": "push", "jobs": {"a": {"runs-on": "ubuntu-latest", "steps": steps}}}
    (retiring,) = re.findall(r"(?ms)^```yaml\n(name: retire\n.*?)^```$", (ROOT / "docs/platform/ci.md").read_text())
    folder({"retire.yml": retiring})
    folder({"action/action.yml": ACTION.read_text(), ".github/workflows/caller.yml": json.dumps(caller)})
    commit()
    workflows = [".github/workflows/caller.yml", ROOT / "scaffold/github.yml", *(ROOT / ".github/workflows").iterdir()]
    run(program("actionlint", "linters"), f"-shellcheck={program('shellcheck', 'linters')}", "retire.yml", *workflows)
    for schema, path in (("github-actions", ACTION), ("gitlab-ci", TEMPLATE)):
        run(program("check-jsonschema", "linters"), f"--builtin-schema=vendor.{schema}", path)
    for script in [step["run"] for step in read(ACTION)["runs"]["steps"]] + read(TEMPLATE)["trainrender"]["script"]:
        assert "${{" not in script
        run(program("shellcheck", "linters"), "--shell=bash", "-", stdin=script)


def github_action(base):
    script = read(ACTION)["runs"]["steps"][-1]["run"]
    return script, {"PROJECT": PROJECT, "BASE": base, "FAIL_ON": read(ACTION)["inputs"]["fail-on"]["default"]}, "."


def github_workflow(base):
    return read(ROOT / "scaffold/github.yml")["jobs"]["gate"]["steps"][-1]["run"], {"BASE": base}, f"./{PROJECT}"


def gitlab(base):
    job = read(TEMPLATE)["trainrender"]
    return (
        job["script"][0],
        job["variables"] | {"TRAINRENDER_PROJECT": PROJECT, "CI_MERGE_REQUEST_DIFF_BASE_SHA": base},
        ".",
    )


@pytest.mark.parametrize("host", [github_action, github_workflow, gitlab])
def test_the_gate(host, cli, folder, monkeypatch):
    root = folder({"origin/README": ""})
    monkeypatch.chdir(root / "origin")
    job = f"./{PROJECT}/jobs/first.yaml"
    for command in ("init", "build"):
        assert cli(command, f"./{PROJECT}").code == 0
    commit()
    script, variables, cwd = host(git("rev-parse", "HEAD").strip())

    def gate(code):
        """Commits, and runs the script in a new clone. Returns what it prints, and its summary."""
        commit()
        clone = root / git("rev-parse", "HEAD").strip()
        git("clone", *(["--depth=1"] if host is github_action else []), Path.cwd().as_uri(), clone)
        summary = clone / "trainrender.md"
        env = environment(GITHUB_STEP_SUMMARY=str(summary), **variables)
        done = run("bash", "-eo", "pipefail", "-c", script, cwd=clone / cwd, env=env, code=code)
        assert not os.path.exists(clone / "pwned")
        return done.stdout + done.stderr, summary.read_text()

    edit(job, "  name: first\n", "  name: first\n  labels: {a: b}\n")
    assert "would change" in gate(code=1)[0]
    cli("build", f"./{PROJECT}")
    assert "0 refused, 0 restarted, 0 removed, 0 new, 1 in-place" in gate(code=0)[1]
    edit(job, "numNodes: 2", "numNodes: 3")
    cli("build", f"./{PROJECT}")
    log, summary = gate(code=1)
    assert "1 refused" in summary
    assert ("1 refused" if host is gitlab else "::error::") in log
    edit(job, "numNodes", "numNode")
    line = Path(job).read_text().partition("numNode")[0].count("\n") + 1
    placed = f'"begin": {line}' if host is gitlab else f"jobs/first.yaml,line={line},title=unknown-field::"
    assert placed in gate(code=1)[0]


@pytest.mark.parametrize("host", [github_action, github_workflow])
def test_a_pull_request_is_not_blamed_for_what_its_branch_has_gained_since(host, cli, folder, monkeypatch):
    root = folder({"origin/README": ""})
    monkeypatch.chdir(root / "origin")
    for command in ("init", "build"):
        cli(command, f"./{PROJECT}")
    commit()
    events_base = git("rev-parse", "HEAD").strip()
    git("switch", "--create", "docs")
    Path("README").write_text("more")
    commit()
    git("switch", "main")
    edit(f"./{PROJECT}/jobs/first.yaml", "numNodes: 2", "numNodes: 3")
    cli("build", f"./{PROJECT}")
    commit()
    git("switch", "--create", "merged")
    git("merge", "--no-ff", "--no-edit", "docs")

    workflow = read(ROOT / "scaffold/github.yml")["jobs"]["gate"]
    is_action = host is github_action
    script, variables, cwd = host(events_base if is_action else workflow["env"]["BASE"])
    depth = 1 if is_action else workflow["steps"][0]["with"]["fetch-depth"]
    git("clone", f"--depth={depth}", Path.cwd().as_uri(), root / "clone")
    event = {"GITHUB_REF": "refs/pull/1/merge", "GITHUB_SHA": git("rev-parse", "HEAD").strip()}
    env = environment(GITHUB_STEP_SUMMARY=str(root / "summary"), PULL_REQUEST_BASE=events_base, **event, **variables)
    run("bash", "-eo", "pipefail", "-c", script, cwd=root / "clone" / cwd, env=env)
    assert "0 refused" in (root / "summary").read_text()


def test_the_action_installs_itself(tmp_path):
    variables = {
        "RUNNER_TEMP": str(tmp_path),
        "GITHUB_ACTION_PATH": str(ACTION.parent),
        "GITHUB_PATH": str(tmp_path / "path"),
    }
    run("bash", "-eo", "pipefail", "-c", read(ACTION)["runs"]["steps"][0]["run"], env=environment(**variables))
    assert run(Path((tmp_path / "path").read_text().strip(), "trainrender"), "--version").stdout.startswith(
        "trainrender "
    )
