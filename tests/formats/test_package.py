"""Format 1 is a kpt package as commit 680a420 wrote it. Never render the sample again."""

from pathlib import Path

from tests.manifests import dump, load, only

PACKAGE = Path(__file__).parent / "1/package"
PATH = "internal.config.kubernetes.io/path"


def resource_list(*left_out):
    """The package as kpt hands it to a function."""
    items = []
    for file in sorted(PACKAGE.rglob("*.yaml")):
        (item,) = load(file.read_text())
        item["metadata"]["annotations"][PATH] = file.relative_to(PACKAGE).as_posix()
        if item["kind"] not in left_out:
            items.append(item)
    config = only(items, "RenderConfig")
    return {"apiVersion": "config.kubernetes.io/v1", "kind": "ResourceList", "items": items, "functionConfig": config}


def places(items):
    return sorted((item["metadata"]["annotations"][PATH], item["kind"], item["metadata"]["name"]) for item in items)


def test_each_object_keeps_its_file_and_its_name(cli):
    before = resource_list()
    first = cli(stdin=dump(before))
    (after,) = load(first.out)
    assert (first.code, first.err, len(after["items"])) == (0, "", 4)
    assert places(after["items"]) == places(before["items"])
    assert only(after["items"], "TrainJob") == only(before["items"], "TrainJob")
    assert "startupPolicy" in only(after["items"], "JobSet")["spec"]  # the sample lacks it, so it was rendered anew
    (again,) = load(cli(stdin=dump({**before, "items": after["items"]})).out)
    assert again["items"] == after["items"]


def test_the_objects_of_a_deleted_job_are_removed(cli):
    (after,) = load(cli(stdin=dump(resource_list("TrainJob"))).out)
    assert [item["kind"] for item in after["items"]] == ["RenderConfig"]
