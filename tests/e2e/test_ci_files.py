"""The files for GitHub and GitLab pass their linters, and their scripts gate a real clone."""

import json
import os
import re
import sys
from pathlib import Path

import pytest
import yaml

from tests.e2e.hosts import environment, pre_commit
from tests.e2e.tools import program, run
from tests.manifests import ROOT
from tests.repositories import commit, edit, git

ACTION = ROOT / "integrations/github/action.yml"
TEMPLATE = ROOT / "integrations/gitlab/trainrender.yml"
PROJECT = "-a $(touch pwned) b"


def read(path):
    return yaml.safe_load(Path(path).read_text())


def test_the_workflows_and_the_action_pass_the_linters(cli, folder):
    steps = [{"uses": "./action", "with": {"project": "a", "base": "b", "fail-on": "c"}}]
    caller = {"on": "push", "jobs": {"a": {"runs-on": "ubuntu-latest", "steps": steps}}}
    (retiring,) = re.findall(r"(?ms)^```yaml\n(name: retire\n.*?)^```$", (ROOT / "docs/platform/ci.md").read_text())
    folder({"retire.yml": retiring})
    folder({"action/action.yml": ACTION.read_text(), ".github/workflows/caller.yml": json.dumps(caller)})
    commit()
    for project, ci in ((PROJECT, "github"), ("b ${{ c }}", "github"), ("c", "gitlab")):
        assert cli("init", f"--ci={ci}", "--from=https://git.example.com/trainrender@v1", "--", project).code == 0
    workflows = [*Path(".github/workflows").iterdir(), *(ROOT / ".github/workflows").iterdir()]
    run(program("actionlint", "linters"), f"-shellcheck={program('shellcheck', 'linters')}", "retire.yml", *workflows)
    for schema, path in (("github-actions", ACTION), ("gitlab-ci", TEMPLATE), ("gitlab-ci", ".gitlab-ci.yml")):
        run(program("check-jsonschema", "linters"), f"--builtin-schema=vendor.{schema}", path)
    job = read(TEMPLATE)["trainrender"]
    for script in [step["run"] for step in read(ACTION)["runs"]["steps"]] + job["before_script"] + job["script"]:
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


@pytest.fixture
def change(cli, folder, monkeypatch):
    """A repository from init, whose branch `change` is two commits ahead of main. The first is a refused edit."""
    root = folder({"origin/README": ""})
    monkeypatch.chdir(root / "origin")
    commit()
    cli("init", "teams/a", "--ci=github")
    cli("init", "teams/b", "--ci=gitlab")
    cli("build", "teams/a", "teams/b")
    commit()
    git("tag", "deployed")
    git("switch", "--create", "change")
    for team in "ab":
        edit(f"teams/{team}/jobs/first.yaml", "numNodes: 2", "numNodes: 3")
    cli("build", "teams/a", "teams/b")
    commit()
    commit()
    return root


def in_clone(root, script, variables, code, *, depth=1, branch="change", cwd="clone"):
    """Runs the script on a new clone. Returns what it prints, with its summary."""
    git(
        "clone",
        "--no-tags",
        *([f"--depth={depth}"] if depth else []),
        f"--branch={branch}",
        (root / "origin").as_uri(),
        root / "clone",
    )
    (summary := root / "summary").touch()
    env = environment(GITHUB_STEP_SUMMARY=str(summary), **variables)
    done = run("bash", "-eo", "pipefail", "-c", script, cwd=root / cwd, env=env, code=code)
    return done.stdout + done.stderr + summary.read_text()


def expanded(variables, event, base):
    """Stands in for GitHub's expressions, which here are only fields of the event with || between."""
    field = "merge_group.base_sha" if event == "merge_group" else "pull_request.base.sha"
    has_base = event in ("pull_request", "pull_request_target", "merge_group")
    return {"GITHUB_EVENT_NAME": event} | {
        name: value if "${{" not in value else base if has_base and f"github.event.{field}" in value else ""
        for name, value in variables.items()
    }


def action_under(event, **inputs):
    action = read(ACTION)
    inputs = {name: each["default"] for name, each in action["inputs"].items()} | {"project": "teams/a"} | inputs
    step = action["runs"]["steps"][-1]
    variables = {
        name: inputs.get(value.strip("${} ").removeprefix("inputs."), value) for name, value in step["env"].items()
    }
    return step["run"], expanded(variables, event, git("rev-parse", "main").strip())


def workflow_under(event):
    workflow = read(".github/workflows/trainrender.yml")
    assert workflow[True] == ["pull_request", "merge_group"]  # YAML 1.1 reads `on` so
    job = workflow["jobs"]["gate"]
    return job["steps"][-1]["run"], expanded(job["env"], event, git("rev-parse", "main").strip())


@pytest.mark.parametrize("host", [action_under, workflow_under])
@pytest.mark.parametrize(
    ("event", "branch", "code", "words"),
    [
        ("merge_group", "change", 1, "1 refused"),
        ("pull_request_target", "main", 1, "Use pull_request."),
        ("workflow_dispatch", "change", 1, "no change to judge"),
        ("push", "change", 0, ""),
    ],
)
def test_only_a_push_passes_github_with_no_comparison(host, event, branch, code, words, change):
    assert words in in_clone(change, *host(event), code, branch=branch)


@pytest.mark.parametrize("depth", [1, None])
@pytest.mark.parametrize(
    "base", ["origin/main", "main", "refs/remotes/origin/main", "deployed", "HEAD~2", "origin/change^^"]
)
def test_the_action_fetches_its_base(base, depth, change):
    assert "1 refused" in in_clone(change, *action_under("pull_request", base=base), 1, depth=depth)
    assert depth or not (change / "clone/.git/shallow").exists()


@pytest.mark.parametrize(
    ("event", "base", "code", "words"),
    [
        ("pull_request", "HEAD^1", 0, "0 refused"),
        ("schedule", "HEAD", 0, "0 refused"),
        ("push", "0" * 40, 0, ""),
        ("pull_request", "", 1, "no base to compare with"),
        ("pull_request", "origin/mian", 1, "neither in the checkout nor at its origin"),
        ("push", "HEAD~9", 0, "only the output folder was checked"),
        ("merge_group", "HEAD~9", 1, "neither in the checkout nor at its origin"),
    ],
)
def test_the_action_fails_without_the_base_that_it_needs(event, base, code, words, change):
    assert words in in_clone(change, *action_under(event, base=base), code)


def test_the_action_refuses_a_checkout_of_the_base(change):
    assert "holds no change" in in_clone(change, *action_under("pull_request"), 1, branch="main")


def test_the_action_works_on_a_checkout_below_the_workspace(change):
    edit("teams/a/jobs/first.yaml", "numNodes: 3", "numNodes: 4")
    commit()
    printed = in_clone(change, *action_under("pull_request", project="clone/teams/a"), 1, cwd=".")
    assert "1 refused" in printed
    assert "::error file=teams/a/rendered/default/first.yaml" in printed


@pytest.mark.parametrize(
    ("source", "given", "top_level", "code", "words"),
    [
        ("merge_request_event", {"CI_MERGE_REQUEST_DIFF_BASE_SHA": "origin/main"}, {}, 1, "1 refused"),
        (
            "merge_request_event",
            {"CI_MERGE_REQUEST_DIFF_BASE_SHA": "origin/main"},
            {"TRAINRENDER_FAIL_ON": "new"},
            0,
            "1 refused",
        ),
        ("merge_request_event", {"CI_MERGE_REQUEST_DIFF_BASE_SHA": "1" * 40}, {}, 1, "unknown-revision"),
        ("merge_request_event", {}, {}, 1, "no base to compare with"),
        ("push", {"CI_COMMIT_BRANCH": "main"}, {}, 0, ""),
        ("schedule", {"CI_COMMIT_BRANCH": "main"}, {}, 0, ""),
    ],
)
def test_gitlabs_job_needs_a_base_and_takes_top_level_variables(source, given, top_level, code, words, change):
    pipeline = read(".gitlab-ci.yml")
    job = pipeline["trainrender"]
    event = {"CI_PIPELINE_SOURCE": source, "CI_DEFAULT_BRANCH": "main"} | given
    variables = event | pipeline["variables"] | top_level | job["variables"]  # a job's own win
    assert words in in_clone(change, job["script"][0], variables, code, depth=None)


def decides(rules, variables):
    """Tells whether GitLab's rules let a pipeline or job run. Ours use only &&, == and !=."""

    def value(word):
        return variables.get(word[1:]) if word.startswith("$") else word.strip('"')

    def holds(left, operator=None, right=None):
        return (value(left) == value(right)) == (operator == "==") if operator else value(left)

    matching = (
        rule for rule in rules if "if" not in rule or all(holds(*term.split()) for term in rule["if"].split("&&"))
    )
    return next(matching, {"when": "never"}).get("when") != "never"


@pytest.mark.parametrize(
    ("variables", "has_pipeline", "has_gate"),
    [
        ({"CI_PIPELINE_SOURCE": "merge_request_event", "CI_OPEN_MERGE_REQUESTS": "a!1"}, True, True),
        ({"CI_COMMIT_BRANCH": "topic", "CI_OPEN_MERGE_REQUESTS": "a!1"}, False, False),
        ({"CI_COMMIT_BRANCH": "topic"}, True, False),
        ({"CI_COMMIT_BRANCH": "main", "CI_OPEN_MERGE_REQUESTS": "a!1", "CI_COMMIT_REF_PROTECTED": "true"}, True, True),
        ({"CI_COMMIT_TAG": "v1"}, True, False),
        ({"CI_PIPELINE_SOURCE": "schedule", "CI_COMMIT_BRANCH": "topic", "CI_OPEN_MERGE_REQUESTS": "a!1"}, True, False),
    ],
)
def test_gitlabs_other_jobs_join_the_gates_pipeline_and_keep_their_own(variables, has_pipeline, has_gate):
    """Once there are workflow rules, a job with no rules joins every pipeline that they allow."""
    template, variables = read(TEMPLATE), {"CI_PIPELINE_SOURCE": "push", "CI_DEFAULT_BRANCH": "main"} | variables
    assert decides(template["workflow"]["rules"], variables) == has_pipeline
    assert decides(template["trainrender"]["rules"], variables) == has_gate


def test_what_init_writes_installs_the_trainrender_that_wrote_it(folder, pre_commit_home):
    root = folder({"repository/README": ""})
    os.chdir("repository")
    commit()

    def install(name, script, variables):
        run(sys.executable, "-m", "venv", root / name)
        path = os.pathsep.join((str(root / name / "bin"), os.environ["PATH"]))
        run("bash", "-ec", script, env=os.environ | variables | {"PATH": path})
        return root / name / "bin/trainrender"

    ours = install("laptop", 'pip install --quiet "git+$URL"', {"URL": ROOT.as_uri()})
    run(ours, "init", "teams/a", "--ci=github")
    run(ours, "init", "teams/b", "--ci=gitlab")
    job, pipeline = read(".github/workflows/trainrender.yml")["jobs"]["gate"], read(".gitlab-ci.yml")
    assert pipeline["trainrender"]["before_script"] == [job["steps"][-2]["run"]]
    head = git("-C", ROOT, "rev-parse", "HEAD").strip()
    assert job["env"]["TRAINRENDER_VERSION"] == pipeline["variables"]["TRAINRENDER_VERSION"] == head
    runners = install("runner", job["steps"][-2]["run"], job["env"])
    commit()
    assert "created teams/a/rendered/default/first.yaml" in pre_commit(Path.cwd(), pre_commit_home, code=1).stdout
    run(runners, "build", "--check", "teams/a")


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
