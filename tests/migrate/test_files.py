import os

import pytest

from tests.manifests import dump, trainjob
from trainrender.project import source_file

OLD = dump(trainjob("torch-distributed", spec={"labels": {"a": "b"}}))


@pytest.fixture
def root(folder):
    return folder({"a.yaml": OLD, "b.yaml": OLD})


def texts(root):
    return {path.name: path.read_text() for path in root.iterdir()}


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_the_owner_is_kept(root, cli):
    os.chown("a.yaml", 1234, 5678)
    assert cli("migrate", ".").code == 0
    assert "runtimePatches" in texts(root)["a.yaml"]
    assert (os.stat("a.yaml").st_uid, os.stat("a.yaml").st_gid) == (1234, 5678)


def test_a_file_whose_owner_would_be_lost_is_refused(root, cli, monkeypatch):
    def chown(*_):
        raise PermissionError(1, "Operation not permitted")

    monkeypatch.setattr(os, "chown", chown)
    run = cli("migrate", ".")
    assert (run.code, texts(root)) == (1, {"a.yaml": OLD, "b.yaml": OLD})
    assert "can keep its owner" in run.err


def test_a_read_only_file_is_refused_if_it_would_change(root, cli):
    os.chmod("b.yaml", 0o444)
    run = cli("migrate", ".")
    assert (run.code, texts(root)) == (1, {"a.yaml": OLD, "b.yaml": OLD})
    assert run.err.startswith("b.yaml: error: is read-only")
    assert cli("migrate", "a.yaml").code == 0
    os.chmod("a.yaml", 0o444)
    assert cli("migrate", "a.yaml") == (0, "", "")


def test_a_hard_link_is_not_broken(root, cli):
    os.link("b.yaml", "c.yaml")
    run = cli("migrate", "a.yaml", "b.yaml")
    assert (run.code, set(texts(root).values())) == (1, {OLD})
    assert "hard links" in run.err


@pytest.mark.parametrize(("module", "step"), [(source_file, "change_files"), (os, "replace")])
@pytest.mark.parametrize("edit", [f"{OLD}# an edit\n", None])
def test_an_edit_saved_meanwhile_is_kept(module, step, edit, root, cli, monkeypatch):
    real = getattr(module, step)

    def edit_first(*arguments, **keywords):
        monkeypatch.setattr(module, step, real)
        (root / "b.yaml").write_text(edit) if edit else (root / "b.yaml").unlink()
        real(*arguments, **keywords)

    monkeypatch.setattr(module, step, edit_first)
    run = cli("migrate", ".")
    assert (run.code, texts(root)) == (1, {"a.yaml": OLD} | ({"b.yaml": edit} if edit else {}))
    assert "[migrated]" not in run.err
