"""init tells pre-commit, GitHub and GitLab where trainrender comes from, and where the project lies."""

import json
from pathlib import Path
from textwrap import dedent

import pytest
import yaml

from tests.repositories import commit, git, tree

URL = "https://git.example.com/tools/trainrender"
SSH = "ssh://git@git.example.com/tools/trainrender.git"
COMMIT = "1234567890" * 4  # YAML would read it as a number
WORKFLOW = ".github/workflows/trainrender.yml"
FROM = f"--from={URL}@{COMMIT}"


@pytest.fixture(autouse=True)
def root(folder, monkeypatch):
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    return folder({})


@pytest.fixture
def installed(tmp_path_factory, monkeypatch):
    """Gives trainrender this record of its installation."""

    def install(record):
        info = tmp_path_factory.mktemp("site") / "trainrender-0.2.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text("Name: trainrender\n")
        if record:
            (info / "direct_url.json").write_text(json.dumps(record))
        monkeypatch.syspath_prepend(info.parent)

    return install


@pytest.fixture
def clone(tmp_path_factory):
    """A clone of trainrender, and its commit."""
    path = tmp_path_factory.mktemp("clone")
    git("init", path)
    git("-C", path, "commit", "--allow-empty", f"--message={path}")
    return path, git("-C", path, "rev-parse", "HEAD").strip()


def read(path):
    return yaml.safe_load(Path(path).read_text())


def pin_of(ci="github"):
    variables = read(WORKFLOW)["jobs"]["gate"]["env"] if ci == "github" else read(".gitlab-ci.yml")["variables"]
    return variables["TRAINRENDER_URL"], variables["TRAINRENDER_VERSION"]


def hooks():
    (repository,) = read(".pre-commit-config.yaml")["repos"]
    return repository


def addition(run, name):
    """What init asks to have merged into this file."""
    return yaml.safe_load(
        dedent(run.out.split(f"{name} is left as it is. Merge this into it:\n\n")[1].split("\n\n")[0])
    )


def from_git(url):
    return {"url": url, "vcs_info": {"vcs": "git", "commit_id": COMMIT, "requested_revision": "main"}}


@pytest.mark.parametrize("ci", ["github", "gitlab"])
@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (URL, (URL, COMMIT)),
        (f"git+{URL}@release/1.0", (URL, "release/1.0")),
        (f"trainrender @ git+{URL}@1.0#egg=trainrender", (URL, "1.0")),
        ("https://me:SECRET@git.example.com/tools/trainrender", (URL, COMMIT)),
        ("git+https://SECRET@git.example.com/tools/trainrender@v1?token=SECRET", (URL, "v1")),
        ("https://me@example.com:SECRET@git.example.com/tools/trainrender", (URL, COMMIT)),
        ("git@git.example.com:tools/trainrender.git", (SSH, COMMIT)),
        ("git@git.example.com:tools/trainrender.git@v1", (SSH, "v1")),
        ("git+ssh://git:SECRET@git.example.com/tools/trainrender.git@v1", (SSH, "v1")),
    ],
)
def test_from_is_written_with_no_credential(given, expected, ci, cli, installed):
    installed(from_git("https://other.example.com/trainrender"))
    run = cli("init", f"--ci={ci}", f"--from={given}")
    assert (run.code, pin_of(ci), (hooks()["repo"], hooks()["rev"])) == (0, expected, expected)
    assert "SECRET" not in f"{run}{tree('.')}"
    assert ("no credential or SSH key is written" in run.err) == ("SECRET" in given or expected[0] == SSH)


@pytest.mark.parametrize(
    "given",
    [
        "",
        "tools/trainrender",
        "https://git.example.com",
        "me:SECRET@git.example.com/tools/trainrender",
        "https://me:SECRET/1@git.example.com/tools/trainrender",
        "https://SECRET/1@git.example.com/tools/trainrender",
        f"{URL}@$(SECRET)",
        f"{URL}/${{{{ SECRET }}}}",
        f"{URL}@--SECRET",
    ],
)
def test_a_from_that_is_no_git_url_is_refused_and_not_shown(given, cli):
    run = cli("init", "--ci=github", f"--from={given}")
    assert (run.code, tree(".")) == (2, {})
    assert "--from takes a git URL" in run.err
    assert "SECRET" not in run.err


@pytest.mark.parametrize("url", [URL, URL.replace("//", "//${USER}:${TOKEN}@")])
def test_an_install_from_git_pins_its_commit(url, cli, installed):
    installed(from_git(url))
    assert f"installs trainrender from {URL}@{COMMIT}" in cli("init", "--ci=github").err
    assert pin_of() == (hooks()["repo"], hooks()["rev"]) == (URL, COMMIT)


def test_an_install_from_a_subdirectory_keeps_it(cli, installed):
    installed(from_git(URL) | {"subdirectory": "vendor/trainrender"})
    cli("init", "--ci=github")
    assert (pin_of(), hooks()["repo"]) == ((URL, f"{COMMIT}#subdirectory=vendor/trainrender"), "local")


@pytest.mark.parametrize("is_pushed", [True, False])
def test_an_install_from_a_clone_pins_its_origin(is_pushed, cli, installed, clone):
    path, head = clone
    git("-C", path, "remote", "add", "origin", URL.replace("//", "//me:SECRET@"))
    if is_pushed:
        git("-C", path, "update-ref", "refs/remotes/origin/main", head)
    installed({"url": path.as_uri(), "dir_info": {"editable": True}})
    assert ("has not been pushed" in cli("init", "--ci=github").err) != is_pushed
    assert (pin_of(), hooks()["repo"]) == ((URL, head), "local")


def test_a_clone_with_no_origin_is_named_with_a_warning(cli, clone):
    path, head = clone
    assert "only this machine has that URL" in cli("init", "--ci=github", "--from", path).err
    assert pin_of() == (path.as_uri(), head)


def test_unpacked_sources_do_not_pin_the_repository_around_them(cli, installed, clone):
    (clone[0] / "sources").mkdir()
    installed({"url": (clone[0] / "sources").as_uri(), "dir_info": {}})
    cli("init", "--ci=github")
    assert pin_of() == ("", "")


@pytest.mark.parametrize("record", [None, {"url": "file:///trainrender.whl", "archive_info": {}}])
def test_an_install_from_a_wheel_asks_for_from(record, cli, installed):
    installed(record)
    run = cli("init", "--ci=gitlab")
    assert (run.code, pin_of("gitlab"), hooks()["repo"]) == (0, ("", ""), "local")
    assert "there is no --from URL" in run.err


def test_with_no_commit_of_our_own_the_repository_is_asked(cli, installed, clone):
    installed(None)
    path, head = clone
    cli("init", "--ci=github", f"--from={path.as_uri()}")
    assert pin_of() == (path.as_uri(), head)
    assert "no commit is pinned" in cli("init", "other", "--ci=github", f"--from={path.as_uri()}-gone").err


def test_each_project_gets_a_workflow_at_the_top(cli, root, monkeypatch):
    commit()
    assert cli("init", "teams/a", "--ci=github", FROM).code == 0
    before = tree(".")
    monkeypatch.chdir("teams")
    second = cli("init", "b ${{ c }}", "--ci=github", FROM)
    monkeypatch.chdir(root)
    assert before.items() < tree(".").items()
    assert read(WORKFLOW)["jobs"]["gate"]["env"]["TRAINRENDER_PROJECT"] == "teams/a"
    job = read(".github/workflows/trainrender-teams-b-c.yml")["jobs"]["gate-teams-b-c"]
    assert job["env"]["TRAINRENDER_PROJECT"] == "teams/b ${{ '${{' }} c }}"
    assert hooks()["hooks"] == [{"id": "trainrender-build", "args": ["teams/a"]}]
    assert addition(second, "../.pre-commit-config.yaml")["repos"][0]["hooks"][0]["args"] == ["teams/b ${{ c }}"]
    assert not [*root.glob("teams/*/.git*"), *root.glob("teams/*/.pre-commit*")]


def test_a_second_project_extends_the_first_ones_gitlab_job(cli):
    commit()
    cli("init", "teams/a", "--ci=gitlab", FROM)
    before = read(".gitlab-ci.yml")
    assert before["variables"]["TRAINRENDER_PROJECT"] == "teams/a"
    assert addition(cli("init", "teams/$b", "--ci=gitlab", FROM), ".gitlab-ci.yml") == {
        "trainrender-teams-b": {"extends": "trainrender", "variables": {"TRAINRENDER_PROJECT": "teams/$$b"}}
    }
    assert read(".gitlab-ci.yml") == before


@pytest.mark.parametrize(
    ("theirs", "has_rules"),
    [
        ("test:\n  script: !reference [.a, script]\n", False),
        ("workflow:\n  name: mine\ntest:\n  rules: []\n", False),
        ("\ufeffworkflow:\r\n  name: mine\r\n\r\n  rules:\r\n    - when: always\r\n", True),
    ],
)
def test_a_pipelines_own_workflow_rules_are_not_replaced(theirs, has_rules, cli, folder):
    folder({".gitlab-ci.yml": theirs})
    run = cli("init", "--ci=gitlab", FROM)
    assert set(addition(run, ".gitlab-ci.yml")) == {"variables", "trainrender"} | (set() if has_rules else {"workflow"})
    assert ("must allow merge-request pipelines" in run.out) == has_rules


def test_a_folder_that_the_repository_ignores_is_its_own_top(cli, folder):
    folder({".gitignore": "scratch/\n"})
    commit()
    cli("init", "scratch/a", "--ci=github", FROM)
    assert (Path("scratch/a", WORKFLOW).exists(), Path(".github").exists()) == (True, False)


@pytest.mark.parametrize(("host", "file"), [("github", WORKFLOW), ("gitlab", ".gitlab-ci.yml")])
def test_a_project_that_exists_gets_just_the_gate(host, file, cli):
    git("init")
    cli("init", "teams/a")
    before = tree(Path("teams"))
    assert "--ci-only" in cli("init", "teams/a", f"--ci={host}", FROM).err
    run = cli("init", "teams/a", f"--ci={host}", "--ci-only", FROM)
    assert (run.code, run.out, tree(Path("teams"))) == (0, "", before)
    assert "TRAINRENDER_PROJECT: teams/a\n" in Path(file).read_text()


def test_a_project_gets_no_second_workflow(cli):
    git("init")
    cli("init", "teams/a", "--ci=github", FROM)
    run = cli("init", "teams/a", "--ci=github", "--ci-only", FROM)
    assert (run.code, [each.as_posix() for each in Path(".github/workflows").iterdir()]) == (1, [WORKFLOW])


@pytest.mark.parametrize(("flags", "code"), [([], 2), (["--ci=github"], 1)])
def test_the_gate_alone_needs_a_service_and_a_project(flags, code, cli, root):
    assert (cli("init", "--ci-only", FROM, *flags).code, list(root.iterdir())) == (code, [])


def test_a_project_gets_no_second_gitlab_job(cli):
    cli("init", "--ci=gitlab", FROM)
    run = cli("init", "--ci=gitlab", "--ci-only", FROM)
    assert ("  trainrender:\n" in run.out, "extends" in run.out) == (True, False)
