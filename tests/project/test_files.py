"""Files and folders are read as users expect."""

from tests.manifests import dump, load, trainjob


def test_folders_are_read_in_order_and_each_file_once(cli, folder):
    names = {"jobs/b.yml": "b", "jobs/a/z.yaml": "a", "jobs/.hidden/c.yaml": "c", "jobs/d.txt": "d"}
    folder({path: dump(trainjob("torch-distributed", {"name": name})) for path, name in names.items()})
    assert [item["metadata"]["name"] for item in load(cli("render", "jobs", "jobs/b.yml").out)] == ["a", "b"]


def test_a_missing_file_is_named(cli):
    assert cli("render", "nowhere.yaml") == (
        1,
        "",
        "nowhere.yaml: error: can't be read: No such file or directory [unreadable]\n",
    )


def test_aliases_are_limited_over_all_the_files_of_a_run(cli, folder):
    text = f"apiVersion: v1\nkind: A\nmetadata: {{name: a}}\na: &a [{'x, ' * 999}]\nb: [{'*a, ' * 900}]\n"
    folder({f"in/{index}.yaml": text for index in range(4)})
    assert cli("validate", "in").code == 0
    folder({f"in/{index}.yaml": text for index in range(9)})
    run = cli("validate", "in")
    assert (run.code, run.err.count("4,000,000 nodes for a run")) == (1, 1)
