"""What would be too large to write or to start is refused."""

import pytest

from tests.manifests import legacy, refusal, render, replicated, runtime, trainjob

KIB = 2**10


def test_a_list_of_workers_may_not_pass_linuxs_limit():
    found = refusal(legacy("XGBoostJob", Master=1, Worker=6000))
    assert (found.code, "WORKER_ADDRS" in found.message, "128 KiB" in found.message) == ("limit-exceeded", True, True)


@pytest.mark.parametrize(
    ("fields", "path"),
    [
        (
            lambda more: {"env": [{"name": "A", "value": "é" * (64 * KIB - 2) + "a" * more}]},
            "spec.trainer.env[0].value",
        ),
        (lambda more: {"args": ["a" * (128 * KIB - 2 + more)]}, "spec.trainer.args[0]"),
    ],
)
def test_the_limit_is_linuxs_to_the_byte(fields, path):
    assert render(runtime(), trainjob(**fields(1)))
    assert refusal(runtime(), trainjob(**fields(2))).path == path


def test_a_large_runtime_times_many_jobs_ends_the_run_once():
    large = runtime(jobs=[replicated(container={"args": ["a" * 100 * KIB] * 10})])
    found = refusal(large, *(trainjob(metadata={"name": f"job-{index}"}) for index in range(400)))
    assert (found.code, "256 MiB" in found.message) == ("limit-exceeded", True)


def variables(**values):
    return [{"name": name, "value": value} for name, value in values.items()]


def test_a_reference_counts_as_what_it_expands_to():
    half = "a" * 64 * KIB
    assert refusal(runtime(), trainjob(env=variables(B="$(A)$(A)", A=half))).path == "spec.trainer.env[0].value"
    assert refusal(runtime(), trainjob(env=variables(A=half), args=["$(A)$(A)"])).path == "spec.trainer.args[0]"
    render(runtime(), trainjob(env=variables(A=half, B="$(A)$$(A)$(UNSET)"), args=["$(B)"]))


def test_a_chain_of_references_is_refused_without_being_expanded():
    chain = {"V0": "a"} | {f"V{step}": f"$(V{step - 1})$(V{step - 1})" for step in range(1, 100)}
    assert refusal(runtime(), trainjob(env=variables(**chain))).message.startswith("V17 has 131,076 bytes")


def test_references_that_are_never_closed_count_as_text_less_their_escapes():
    render(runtime(), trainjob(args=["$(" * 60 * KIB + "$$" * 7 * KIB]))
    assert refusal(runtime(), trainjob(args=["$(" * 60 * KIB + "$$" * 8 * KIB])).path == "spec.trainer.args[0]"
