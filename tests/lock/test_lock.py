"""A locked job's output changes only when its own source does, or when it is asked for by name."""

import json
import os
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import trainrender
from tests.manifests import dump, legacy, load, main_of, mpi_runtime, only, replicated, runtime, trainjob
from tests.repositories import HASHED, LOCK, edit, jobset_in, locked_config, objects_of, runtime_with, tree

FIXED = trainjob(metadata={"name": "fixed", "namespace": "ml"})
HASH = trainjob(metadata={"name": "hashed", **HASHED})
GENERATED = [trainjob(metadata={"name": None, "generateName": "trial-"}, args=[str(n)]) for n in range(2)]


def image(path):
    return main_of(objects_of(path))["image"]


def test_one_note_counts_the_jobs_that_are_held_back(build, bump):
    assert "held-back" not in build(FIXED, HASH, trainjob(image="own:1"))
    before = tree()
    bump()
    (note,) = build(flags=["--check", "--strict"]).splitlines()
    assert "holds back 2 jobs" in note
    assert "--update" in note
    assert tree() == before


def test_only_a_changed_or_new_job_gets_the_new_runtime(build, bump):
    build(FIXED, HASH)
    bump()
    build(trainjob(metadata=FIXED["metadata"], numNodes=2), HASH, trainjob())
    assert [image(f"out/{name}.yaml") for name in ("ml/fixed", "hashed", "demo")] == ["image:2", "image:1", "image:2"]


def test_a_run_annotation_is_source(build):
    build(HASH)
    name = jobset_in("out/hashed.yaml")["metadata"]["name"]
    build(trainjob(metadata={"name": "hashed", "annotations": HASHED["annotations"] | {"trainrender/run": "2"}}))
    assert jobset_in("out/hashed.yaml")["metadata"]["name"] != name


@pytest.mark.parametrize(
    ("patterns", "moved"),
    [
        (["fixed"], {"ml/fixed.yaml"}),
        (["ml/*"], {"ml/fixed.yaml"}),
        (["h?sh*", "ml/fixed"], {"ml/fixed.yaml", "hashed.yaml"}),
        (["*"], {"ml/fixed.yaml", "hashed.yaml", "demo.yaml"}),
    ],
)
def test_update_moves_the_jobs_that_it_names(patterns, moved, build, bump):
    build(FIXED, HASH, trainjob())
    before = tree()
    bump()
    build(flags=[f"--update={pattern}" for pattern in patterns])
    assert {name for name, data in tree().items() if data != before[name]} == moved


def test_a_pattern_that_matches_nothing_stops_the_run(build, bump, cli):
    build(FIXED)
    before = tree()
    bump()
    assert "'other/fixed' matches no job" in build(flags=["--update=fixed", "--update=other/fixed"], code=1)
    assert cli("render", "--config=trainrender.yaml", "--update=nothing")[:2] == (1, "")
    assert tree() == before


@pytest.mark.parametrize("flags", [["--lock"], ["--update=a"], ["--adopt", "--output-dir=out"]])
def test_the_lock_needs_a_store_and_its_flags_need_the_lock(flags, cli, folder):
    folder({})
    assert cli("render", *flags, stdin=dump(trainjob("torch-distributed")))[:2] == (2, "")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("image:1", "image:9"),
        ("name: fixed\n", "name: other\n"),
        ("source=", "source=0"),
        ("v=1", "v=2"),
        ("kind: JobSet", "kind: Job"),
        ("spec:\n  network", "<<<<<<< HEAD\nspec:\n  network"),
    ],
)
def test_an_edited_output_is_an_error_until_it_is_updated(old, new, build):
    build(FIXED)
    good = tree()
    edit("out/ml/fixed.yaml", old, new)
    edited = tree()
    for job in (trainjob(metadata=FIXED["metadata"], numNodes=2), FIXED):
        message = build(job, code=1)
        assert message.startswith("out/ml/fixed.yaml: error")
        assert message.endswith(
            "restore it from git, or render the job afresh with --update ml/fixed [lock-modified]\n"
        )
    assert tree() == edited
    build(flags=["--update=ml/fixed"])
    assert tree() == good


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_merge_conflict_in_an_output_is_named_and_no_restart_is_advised(newline, build):
    build(FIXED)
    conflict = "<<<<<<< HEAD\nkind: JobSet\n=======\nkind: JobSet\n>>>>>>> other\n"
    edit("out/ml/fixed.yaml", "kind: JobSet\n", conflict.replace("\n", newline))
    message = build(FIXED, code=1)
    assert "has an unresolved merge conflict; take the file of the branch that is deployed" in message
    assert "--update" not in message


@pytest.mark.parametrize(
    "reformat",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff---\n# formatted\n" + text,
        lambda text: yaml.dump_all(load(text), indent=4, width=30, default_style='"'),
        lambda text: json.dumps(load(text)[0]),
    ],
)
def test_a_reformatted_output_stays_as_it_is(reformat, build, bump):
    build(FIXED)
    path = Path("out/ml/fixed.yaml")
    path.write_bytes(reformat(path.read_text()).encode())
    before = tree()
    bump()
    build(flags=["--check"])
    build()
    assert tree() == before


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"metadata": FIXED["metadata"] | {"lables": {"a": "b"}}}, "unknown-field"),
        ({"metadata": FIXED["metadata"] | {"labels": {"a": 1}}}, "wrong-type"),
        ({"metadata": FIXED["metadata"] | {"labels": {"a": "b c"}}}, "invalid-name"),
        ({"metadata": FIXED["metadata"] | {"labels": {"kueue.x-k8s.io/max-exec-time-seconds": "1m"}}}, "invalid-value"),
        ({"metadata": FIXED["metadata"] | {"annotations": {"trainrender/ignore": "tll"}}}, "invalid-value"),
        ({"spec": FIXED["spec"] | {"suspend": "later"}}, "wrong-type"),
        ({"spec": FIXED["spec"] | {"trainer": {"numProcPerNode": "many"}}}, "wrong-type"),
        ({"spek": {}}, "unknown-field"),
    ],
)
def test_a_mistake_in_a_locked_job_is_still_found(change, code, build):
    build(FIXED)
    assert f"[{code}]" in build(FIXED | change, code=1)


def test_jobs_that_share_a_generate_name_keep_their_files(build, bump):
    build(GENERATED[0])
    first = tree()
    bump()
    build(*reversed(GENERATED))
    both = tree()
    assert first.items() < both.items()
    build(GENERATED[1])
    assert tree() == {name: data for name, data in both.items() if name != "trial.yaml"}


def test_a_locked_job_written_twice_is_an_error(build, bump):
    build(HASH)
    bump()
    assert "[duplicate-job]" in build(HASH, HASH, code=1)


def test_every_command_sees_the_deployed_job(build, cli, folder, seeded):
    folder({"runtime.yaml": dump(mpi_runtime(numProcPerNode=2))})
    build(trainjob(metadata={"namespace": "ml", **HASHED}, numNodes=3))
    name = jobset_in("out/ml/demo.yaml")["metadata"]["name"]
    project = "--config=trainrender.yaml"
    secret, explained = cli("ssh-secret", project).out, cli("explain", project).out
    folder({"runtime.yaml": ""})
    assert only(load(secret), "Secret")["metadata"]["name"] == f"{name}-mpi-ssh-auth"
    assert cli("ssh-secret", project).out == secret
    assert load(cli("render", project).out) == load(secret) + objects_of("out/ml/demo.yaml")
    assert cli("validate", project).code == 0
    held = cli("explain", project).out
    assert "held back" in held
    assert held.partition("framework")[2] == explained.partition("framework")[2]
    options = trainrender.Options(lock=True, output_dir=Path("out"), ssh_keys="external")
    assert trainrender.render(Path("jobs/all.yaml").read_text(), options).objects == objects_of("out/ml/demo.yaml")


def test_no_key_goes_into_the_seal_and_a_stored_key_stays(build, folder, seeded):
    folder({"runtime.yaml": dump(mpi_runtime())})
    seals = set()
    for mode in ("external", "derived", "random"):
        folder({"trainrender.yaml": locked_config(sshKeys=mode)})
        build(trainjob(), flags=["--update=*"])
        seals.add(jobset_in("out/demo.yaml")["metadata"]["annotations"][LOCK])
    before = tree()
    build()
    assert (len(seals), tree()) == (1, before)
    assert os.stat("out/demo.yaml").st_mode & 0o777 == 0o600


TEMPLATES = {
    "patches/a.yaml.j2": ["metadata: {labels: {team: '{{ values.team }}'}}", "spec: {suspend: true}", "{{ oops }}", ""],
    "objects/a.yaml.j2": ["{apiVersion: v1, kind: Service, metadata: {name: '{{ name }}'}}", ""],
    "hostfile.j2": ["{{ head }}", "{{ hosts | join(' ') }}"],
}
OPTIONS = {
    "namespace": ["a", "b"],
    "values": [{"team": "a"}, {"team": "b"}],
    "sshKeys": ["random", "derived", "external"],
    "gangScheduler": ["volcano", "coscheduling"],
    "clusterDomain": ["example.com"],
    "bundledRuntimes": [False],
    "templates": ["templates"],
    "allowFields": [["trainer"]],
}
RUNTIMES = [
    "",
    runtime_with("image:2"),
    dump(mpi_runtime()),
    dump(runtime({"jax": {}}, gang={"coscheduling": {}})),
    dump(runtime(jobs=[replicated(container={"resources": {"limits": {"cpu": 7}}})])),
    dump(runtime({"torch": {"mistake": 1}})),
]
PLATFORM_EDITS = st.one_of(
    st.tuples(st.just("runtime.yaml"), st.sampled_from(RUNTIMES)),
    st.sampled_from([(f"templates/{name}", text) for name, texts in TEMPLATES.items() for text in texts]),
    st.fixed_dictionaries({}, optional={key: st.sampled_from(values) for key, values in OPTIONS.items()}).map(
        lambda options: ("trainrender.yaml", locked_config(**{"templates": "templates"} | options))
    ),
)


def test_no_sequence_of_platform_edits_changes_a_locked_job(build, folder, seeded):
    start = {"trainrender.yaml": locked_config(), "runtime.yaml": runtime_with("image:1"), "templates/_a.j2": ""}
    mpi = trainjob("mpi-distributed", {"name": "mpi", "labels": {"team": "own"}, **HASHED}, command=["mpirun"])
    older = trainjob(metadata={"name": "older"}, numProcPerNode="cpu")
    folder(start)
    build(FIXED, HASH, *GENERATED, mpi, older, legacy("MPIJob", Launcher=1, Worker=2))
    before = tree()

    @settings(max_examples=20)
    @given(st.lists(PLATFORM_EDITS, min_size=1, max_size=4))
    def holds(edits):
        for name in TEMPLATES:
            Path("templates", name).unlink(missing_ok=True)
        folder(start)
        for path, text in edits:
            folder({path: text})
            build()
            assert tree() == before

    holds()


def test_a_run_without_the_lock_says_that_it_replaces_locked_outputs(build, cli):
    build(FIXED)
    assert "[lock-off]" in cli("render", "jobs", "--runtimes=runtime.yaml", "--output-dir=out").err


@pytest.mark.parametrize("annotations", [HASHED["annotations"], {"trainrender/sweep": "LR: [1, 2]"}])
@pytest.mark.parametrize(("cpus_today", "outcome"), [(4, "[migrated]"), (8, "write 4 to keep")])
@pytest.mark.parametrize("flag", ["--config=trainrender.yaml", "--runtimes=runtime.yaml"])
def test_migrate_writes_no_count_that_a_held_job_lacks(annotations, cpus_today, outcome, flag, build, cli, folder):
    def with_cpus(cpus):
        folder({"runtime.yaml": dump(runtime(jobs=[replicated(container={"resources": {"limits": {"cpu": cpus}}})]))})

    with_cpus(4)
    build(trainjob(metadata={"annotations": annotations}, numProcPerNode="cpu"))
    with_cpus(cpus_today)
    assert outcome in cli("migrate", "jobs", flag).err
    build(flags=["--check"])


def test_migrate_needs_no_output_folder(build, cli, folder):
    folder({"trainrender.yaml": locked_config(outputDir=None), "jobs/a.yaml": dump(trainjob(numProcPerNode="auto"))})
    assert "[migrated]" in cli("migrate", "jobs", "--config=trainrender.yaml").err


@pytest.mark.parametrize("settings", [{"outputDir": None}, {"extends": ["missing.yaml"]}])
def test_migrate_writes_no_count_if_it_cannot_find_the_lock(settings, build, cli, folder):
    text = dump(trainjob(numProcPerNode="cpu", resourcesPerNode={"limits": {"cpu": 2}}))
    folder({"trainrender.yaml": locked_config(**settings), "jobs/a.yaml": text})
    assert cli("migrate", "jobs").code == 1
    assert tree("jobs") == {"a.yaml": text.encode()}


def test_migrate_looks_past_a_file_that_only_has_a_configs_name(build, cli, folder):
    def with_cpus(cpus):
        folder({"runtime.yaml": dump(runtime(jobs=[replicated(container={"resources": {"limits": {"cpu": cpus}}})]))})

    application = {"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": "trainrender"}}
    with_cpus(4)
    folder({"jobs/trainrender.yaml": dump(application)})
    build(trainjob(numProcPerNode="cpu"))
    with_cpus(8)
    assert "write 4 to keep" in cli("migrate", "jobs", "--runtimes=runtime.yaml").err


@pytest.mark.parametrize(
    ("files", "place"),
    [
        ({"runtime.yaml": runtime_with("image:2").replace("image: ", "imagee: ")}, "runtime.yaml:"),
        ({"templates/patches/a.yaml.j2": "metadata: {labels: {a: {{ valuez.x }} }}"}, "a.yaml.j2:"),
        ({"templates/patches/a.yaml.j2": "spec: {replicatedJob: [{name: node}]}"}, "a.yaml.j2:"),
    ],
)
def test_a_fault_that_only_the_lock_hides_gets_one_note(files, place, build, folder):
    build(FIXED, HASH)
    folder({"trainrender.yaml": locked_config(templates="templates"), "templates/patches/.keep": "", **files})
    notes = build(flags=["--check", "--strict"]).splitlines()
    (note,) = [line for line in notes if line.endswith("[held-error]")]
    assert place in note
