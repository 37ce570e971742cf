import pytest

from tests.conformance.compare import compare, left_to_the_webhook
from tests.manifests import ROOT, SHARED, load

CASES = sorted(path.parent for path in (ROOT / "tests/conformance").rglob("input.yaml"))
PUBLIC = sorted(path.parent for path in (SHARED / "public/trainjobs").rglob("input.yaml"))


@pytest.mark.parametrize("case", CASES + PUBLIC, ids=lambda case: f"{case.parent.name}/{case.name}")
def test_case(case, cli, seeded):
    run = cli(stdin=(case / "input.yaml").read_text())
    for words in (*case.glob("refused.txt"), *case.glob("warned.txt")):
        assert [word for word in words.read_text().splitlines() if word not in run.err] == []
    if not (case / "expected.yaml").exists():
        assert (run.code, run.out) == (1, "")
        return
    assert run.code == 0, run.err
    objects = load(run.out)
    assert list(compare(load((case / "expected.yaml").read_text()), objects)) == []
    for jobset in (item for item in objects if item["kind"] == "JobSet"):
        assert list(left_to_the_webhook(jobset["spec"])) == []
    assert cli(stdin=run.out).out == run.out
