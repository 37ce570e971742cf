"""The lock says when it has left a sweep uneven."""

from tests.manifests import trainjob
from tests.repositories import runtime_with


def sweep(values):
    return trainjob(metadata={"annotations": {"trainrender/sweep": f"LR: {values}"}})


def test_a_sweep_is_mixed_until_it_is_updated(build, bump, folder):
    build(sweep([1, 2]))
    bump()
    assert "sweep-mixed" not in build()
    assert "--update demo, which may restart the 2 held back [sweep-mixed]" in build(sweep([1, 2, 3]))
    folder({"runtime.yaml": runtime_with("image:3")})
    assert "the 3 held back [sweep-mixed]" in build()
    assert "sweep-mixed" not in build(flags=["--update=demo"])
