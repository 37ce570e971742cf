"""One job stands for many trials."""

import re

import pytest

from tests.manifests import (
    attempt,
    codes,
    dump,
    env_of,
    legacy,
    main_of,
    mpi_runtime,
    refusal,
    render,
    runtime,
    trainjob,
)
from tests.repositories import HASHED, locked_config, runtime_with, tree

SWEEP = "trainrender/sweep"
GRID = "LR: [1e-4, 3e-4]\nBATCH: [32, 64]\n"
NAMES = ["demo-fqbee", "demo-ang24", "demo-ulkes", "demo-73ctl"]
COLLIDING = (3023, 6484)  # as values of A


def sweep(text, annotations=None, **trainer):
    return trainjob(metadata={"annotations": {SWEEP: text, **(annotations or {})}}, **trainer)


def trials(text, **more):
    return {each["metadata"]["name"]: each for each in render(runtime(), sweep(text, **more))}


def values(jobset, *names):
    return tuple(env_of(main_of([jobset]))[name] for name in names)


def test_a_grid_gives_a_labelled_job_for_each_combination():
    found = trials(GRID, env=[{"name": "LR", "value": "1"}])
    assert [values(each, "LR", "BATCH") for each in found.values()] == [
        (rate, batch) for rate in ("1e-4", "3e-4") for batch in ("32", "64")
    ]
    assert all(each["metadata"]["labels"] == {SWEEP: "demo"} for each in found.values())
    assert all(SWEEP not in each["metadata"]["annotations"] for each in found.values())


def test_the_names_never_change():
    assert list(trials(GRID)) == NAMES


@pytest.mark.parametrize("annotations", [{}, HASHED["annotations"]])
@pytest.mark.parametrize(
    "text",
    [
        "BATCH: [64, 128, 32]\nLR: ['3e-4', 1e-4]  # reordered\r\n",
        '{"LR": [1e-4, 3e-4], "BATCH": [32, 64]}',
        "".join(f"- {{LR: {rate}, BATCH: {batch}}}\n" for batch in (64, 32) for rate in ("3e-4", "1e-4", "1")),
    ],
)
def test_a_trial_depends_on_its_own_values_alone(text, annotations):
    assert trials(GRID, annotations=annotations).items() <= trials(text, annotations=annotations).items()


def test_values_are_spelt_as_they_were_written():
    words = ["1.10", "010", "0x1F", "yes", "True", "null", "~", "1_000", "2024-01-01", "1e-4"]
    assert [values(each, "A") for each in trials(f"A: [{', '.join(words)}, '', 'a: b']").values()] == [
        (word,) for word in (*words, "", "a: b")
    ]


@pytest.mark.parametrize(
    ("documents", "jobs"),
    [
        ([mpi_runtime(), trainjob()], ["launcher", "node"]),
        ([legacy("PyTorchJob", Master=1, Worker=2)], ["master", "worker"]),
        ([legacy("MPIJob", Launcher=1, Worker=2)], ["launcher", "worker"]),
        ([legacy("TFJob", Worker=2, PS=1, Evaluator=1)], ["ps", "evaluator"]),
    ],
)
def test_every_training_container_gets_the_values(documents, jobs):
    *others, job = documents
    objects = render(*others, job | {"metadata": {"generateName": "demo-", "annotations": {SWEEP: "- LR: 1"}}})
    assert [env_of(main_of(objects, name))["LR"] for name in jobs] == ["1", "1"]
    assert all(re.match("demo-.{5}-.{5}", each["metadata"]["name"]) for each in objects)
    assert all(each["metadata"]["labels"][SWEEP] == "demo" for each in objects)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("PET_NNODES: [1, 2]", "reserved-env"),
        ("LR: []", "invalid-value"),
        ("LR: 1", "invalid-value"),
        ("[]", "invalid-value"),
        ("", "invalid-value"),
        ("[a, b]", "invalid-value"),
        ("LR: [1, '1']", "duplicate-entry"),
        ("[{A: 1, B: 2}, {B: 2, A: 1}]", "duplicate-entry"),
        ("LR: [[1]]", "wrong-type"),
        ({"LR": [1]}, "wrong-type"),
        ("LR: [1", "yaml-syntax"),
        ("LR: [1]\nLR: [2]", "duplicate-key"),
        ("A=B: [1, 2]", "invalid-name"),
        ("".join(f"V{n}: [1, 2, 3]\n" for n in range(9)), "limit-exceeded"),
        ("".join(f"V{n}: [1, 2, 3]\n" for n in range(9999)), "limit-exceeded"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_faulty_sweep_is_one_error_at_the_annotation(text, code):
    found = refusal(runtime(), sweep(text))
    assert (found.code, found.name, found.path) == (code, "demo", f"metadata.annotations[{SWEEP}]")


def test_a_legacy_kinds_variables_are_reserved_and_a_runtime_cannot_sweep():
    job = legacy("PyTorchJob", Master=1) | {"metadata": {"name": "a", "annotations": {SWEEP: "RANK: [1, 2]"}}}
    assert refusal(job).code == "reserved-env"
    assert "for jobs only" in refusal(runtime(metadata={"annotations": {SWEEP: GRID}}), trainjob()).message


def test_a_shared_fault_is_reported_once(folder):
    assert refusal(runtime(), sweep(f"A: {list(range(300))}", numNode=2)).name == "demo"
    assert (
        refusal(runtime(), sweep(GRID) | {"metadata": {"name": "a" * 55, "annotations": {SWEEP: GRID}}}).code
        == "name-too-long"
    )
    folder(
        {
            "rules/a.j2": "{% if containers[0].env | selectattr('value', 'defined') | selectattr('value', '==', '64') | list %}{{ deny(name) }}{% endif %}"
        }
    )
    assert re.search(r"in the trial demo-\w+ and 1 more", refusal(runtime(), sweep(GRID), rules=["rules"]).message)


def test_a_clash_that_the_trials_share_is_reported_once():
    assert codes(runtime(network={"subdomain": "shared"}), sweep(GRID)) == ["shared-subdomain"]
    assert refusal(runtime(), sweep(GRID), sweep(GRID)).code == "duplicate-job"


def test_a_name_that_is_too_long_is_told_what_fits():
    def named(length):
        return sweep(GRID) | {"metadata": {"name": "a" * length, "annotations": {SWEEP: GRID}}}

    found = refusal(runtime(), named(43))
    assert found.message.startswith("has 43 characters")
    assert found.fix.endswith("has 42")
    assert codes(runtime(), named(42)) == []


def test_a_patch_that_makes_the_trials_alike_is_warned_of(folder):
    container = "{name: node, env: [{name: LR, value: '1'}]}"
    folder(
        {
            "t/patches/a.yaml.j2": f"spec: {{replicatedJobs: [{{name: node, template: {{spec: {{template: {{spec: {{containers: [{container}] }} }} }} }} }}]}}"
        }
    )
    assert codes(runtime(), sweep(GRID), templates="t").count("env-replaced") == 1


def test_two_trials_with_one_hash_get_a_name_each():
    first, second = COLLIDING
    result = attempt(runtime(), sweep(f"A: [{first}, {second}]"))
    assert [found.code for found in result.findings] == ["trial-name"]
    assert trials(f"A: [{second}, {first}]") == {each["metadata"]["name"]: each for each in result.objects}
    assert len(result.objects) == 2


def test_each_trial_is_locked_on_its_own(cli, folder):
    folder({"trainrender.yaml": locked_config(), "runtime.yaml": runtime_with("a:1"), "jobs/a.yaml": dump(sweep(GRID))})
    cli("build")
    before = tree()
    folder({"runtime.yaml": runtime_with("a:2"), "jobs/a.yaml": dump(sweep(GRID.replace("32", "16, 32")))})
    assert cli("build").err.count("created") == 2
    assert before.items() < tree().items()
    assert cli("build", f"--update={NAMES[0]}").err.count("changed") == 1
    assert cli("build", "--update=demo").err.count("changed") == 3


def test_explain_shows_one_table_of_trials(cli):
    job = dump(runtime(), sweep("LR: [1e-4, '@a|b']", numNodes=2, resourcesPerNode={"limits": {"nvidia.com/gpu": 1}}))
    table = [line.split() for line in cli("explain", stdin=job).out.partition("\n\n")[2].splitlines()]
    assert [row[1:] for row in table] == [["LR", "pods", "GPUs"], ["1e-4", "2", "2"], ["@a|b", "2", "2"], ["4", "4"]]
    assert "| `@a?b` |" in cli("explain", "--format=markdown", stdin=job).out


def test_a_legacy_trial_still_knows_the_names_that_the_operator_gave_its_job():
    def swept(job):
        return job | {"metadata": job["metadata"] | {"annotations": {SWEEP: "LR: [1]"}}}

    elastic = render(swept(legacy("PyTorchJob", {"elasticPolicy": {"rdzvHost": "demo-worker-0"}}, Worker=2)))
    assert env_of(main_of(elastic, "head"))["PET_RDZV_ENDPOINT"] == "demo-cbtdy-head-0-0.demo-cbtdy:23456"
    pod = {"volumes": [{"name": "key", "secret": {"secretName": "demo-ssh"}}]}
    assert "demo-ssh" not in dump(*render(swept(legacy("MPIJob", pod=pod, Launcher=1, Worker=1))))
    assert codes(swept(legacy("JAXJob", container={"args": ["demo-worker-0:80"]}, Worker=2))) == ["legacy-address"]


def test_names_that_no_variable_may_have_are_one_error():
    assert refusal(runtime(), sweep("{A=1: [1, 2], B=1: [1]}")).code == "invalid-name"
