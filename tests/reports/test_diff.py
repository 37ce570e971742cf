"""diff says what changes, and whether the cluster takes it."""

import pytest

from tests.manifests import dump, mpi_runtime, patched, replicated, runtime, trainjob


@pytest.fixture
def diff(cli, folder):
    def run(old, new):
        folder({"old/a.yaml": dump(*old), "new/a.yaml": dump(*new)})
        return cli("diff", "old", "new")

    return run


def test_diff_shows_fields_and_counts(diff):
    def jobs(*names):
        hashed = trainjob(metadata={"name": "hashed", "annotations": {"trainrender/name-hash": "true"}})
        return [hashed, *(trainjob(metadata={"name": name}) for name in names)]

    run = diff(
        [runtime(), *jobs("kept", "gone")],
        [runtime(jobs=[replicated(container={"image": "new"})]), *jobs("kept", "added")],
    )
    image = (
        'spec.replicatedJobs[node].template.spec.template.spec.containers[node].image: "example.com/train:1" -> "new"'
    )
    assert run.code == 1
    assert (
        f"TrainJob kept: refused: the JobSet must be deleted and recreated\n  JobSet kept\n    {image} (immutable)\n"
        in run.out
    )
    assert run.out.count(" -> ") == 2
    assert run.out.endswith("\n0 in place, 1 refused, 2 started anew, 1 removed\n")


SELECTOR = patched({"nodeSelector": {"a": "b"}})
ENV = [{"name": "A"}, {"name": "B"}]


@pytest.mark.parametrize(
    ("old", "new", "in_place"),
    [
        ({}, {"metadata": {"labels": {"a": "b"}}}, True),
        ({}, {"spec": {"suspend": True}}, True),
        ({}, {"spec": SELECTOR}, False),
        ({"spec": {"suspend": True}}, {"spec": SELECTOR}, True),
        ({}, {"spec": {"suspend": True, **SELECTOR}}, True),
        ({"spec": {"suspend": True}}, {"spec": {"suspend": True}, "numNodes": 2}, False),
        ({"env": ENV}, {"env": ENV[::-1]}, False),
    ],
)
def test_diff_knows_what_a_job_may_change(old, new, in_place, diff):
    run = diff([runtime(), trainjob(**old)], [runtime(), trainjob(**new)])
    assert f"\n{int(in_place)} in place, {int(not in_place)} refused" in run.out


@pytest.mark.parametrize(
    ("old", "new", "in_place"),
    [
        ({}, {"failurePolicy": {"maxRestarts": 1}}, True),
        ({"failurePolicy": {"maxRestarts": 1}}, {"failurePolicy": {"maxRestarts": 2}}, False),
        ({}, {"ttlSecondsAfterFinished": 1}, True),
        ({}, {"network": {"publishNotReadyAddresses": False}}, False),
        ({}, {"successPolicy": {"operator": "Any"}}, False),
    ],
)
def test_diff_knows_what_a_runtime_may_change(old, new, in_place, diff):
    run = diff([runtime(**old), trainjob()], [runtime(**new), trainjob()])
    assert f"\n{int(in_place)} in place, {int(not in_place)} refused" in run.out


def test_diff_neither_shows_nor_compares_keys(diff):
    def sources(key):
        return [
            mpi_runtime(),
            trainjob(),
            {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}, "stringData": {"a": key}},
        ]

    assert diff(sources("old"), sources("new")) == (0, "0 in place, 0 refused, 0 started anew, 0 removed\n", "")


def test_diff_knows_that_trainer_holds_the_name_of_a_skipped_job(diff):
    skipped = [runtime(), trainjob(metadata={"annotations": {"trainrender/skip": "true"}})]
    assert "0 in place, 1 refused, 0 started anew" in diff(skipped, [runtime(), trainjob()]).out
    assert "0 refused, 1 started anew" in diff(skipped, [runtime(), trainjob(metadata={"name": "new"})]).out


def test_diff_prints_nothing_if_a_side_has_errors(diff):
    assert diff([trainjob()], [runtime(), trainjob()])[:2] == (1, "")


def test_diff_tells_kinds_of_two_groups_apart(diff):
    def groups(value):
        return [
            {"apiVersion": f"{group}/v1", "kind": "PodGroup", "metadata": {"name": "a"}, "spec": {"a": each}}
            for group, each in (("a.io", value), ("b.io", 1))
        ]

    assert "spec.a: 1 -> true" in diff(groups(1), groups(True)).out


def test_spelling_out_a_default_changes_nothing(diff):
    assert diff([runtime(), trainjob()], [runtime(network={"publishNotReadyAddresses": True}), trainjob()]).code == 0


QUEUE, PRIORITY, LIMIT, PREBUILT, GATES = (
    f"kueue.x-k8s.io/{name}"
    for name in (
        "queue-name",
        "priority-class",
        "max-exec-time-seconds",
        "prebuilt-workload-name",
        "admission-gated-by",
    )
)
NEVER, ALWAYS = [], [(False, False), (True, False), (False, True), (True, True)]
ENDS_SUSPENDED, STAYS_SUSPENDED, EITHER_SUSPENDED = ALWAYS[2:], ALWAYS[3:], ALWAYS[1:]


@pytest.fixture
def in_place_when(diff):
    """For which values of suspend, before and after, an edit applies in place."""

    def run(old, new):
        def side(documents, suspend):
            *others, job = documents
            return [*others, {**job, "spec": {**job["spec"], "suspend": suspend}}]

        return [pair for pair in ALWAYS if "\n1 in place, 0 refused" in diff(*map(side, (old, new), pair)).out]

    return run


@pytest.mark.parametrize(
    ("field", "key", "old", "new", "when"),
    [
        *(
            ("labels", key, *edit, when)
            for key, when in ((PREBUILT, ENDS_SUSPENDED), (LIMIT, STAYS_SUSPENDED))
            for edit in ((None, "1"), ("1", "2"), ("1", None))
        ),
        ("labels", QUEUE, None, "a", ENDS_SUSPENDED),
        ("labels", QUEUE, "a", "b", NEVER),
        ("labels", QUEUE, "a", None, NEVER),
        ("annotations", PREBUILT, "a", "b", ENDS_SUSPENDED),
        ("labels", PRIORITY, None, "low", ENDS_SUSPENDED),
        ("labels", PRIORITY, "low", "high", ALWAYS),
        ("labels", PRIORITY, "low", None, NEVER),
        ("labels", PRIORITY, "low", "", NEVER),
        ("annotations", GATES, None, "a.io/a", NEVER),
        ("annotations", GATES, "a.io/a", "a.io/b", NEVER),
        ("annotations", GATES, "a.io/a, a.io/b", "a.io/b", ALWAYS),
        ("annotations", GATES, "a.io/a", None, ALWAYS),
        ("annotations", QUEUE, "a", "b", ALWAYS),
    ],
)
def test_diff_knows_what_kueue_lets_change(field, key, old, new, when, in_place_when):
    sides = ([runtime(), trainjob(metadata={field: {} if value is None else {key: value}})] for value in (old, new))
    assert in_place_when(*sides) == when


def test_a_prebuilt_workload_may_move_from_the_label_to_the_annotation(in_place_when):
    sides = ([runtime(), trainjob(metadata={field: {PREBUILT: "a"}})] for field in ("labels", "annotations"))
    assert in_place_when(*sides) == ALWAYS


@pytest.mark.parametrize(
    ("part", "field", "one", "two"),
    [
        ("metadata", "labels", {"a": ""}, {"a": "", "b": "1"}),
        ("metadata", "annotations", {"a": "1"}, {"a": "2", "b": "1"}),
        ("spec", "nodeSelector", {"a": "1"}, {"a": "2", "b": "1"}),
        ("spec", "tolerations", [{"key": "a"}], [{"key": "b"}, {"key": "a"}]),
        ("spec", "schedulingGates", [{"name": "a"}], [{"name": "b"}, {"name": "a"}]),
    ],
)
def test_a_suspended_jobs_pods_can_gain_entries_but_not_lose_them(part, field, one, two, in_place_when):
    def side(value):
        job = replicated()
        job["template"]["spec"]["template"].setdefault(part, {})[field] = value
        return [runtime(jobs=[job]), trainjob()]

    for fewer, more in ((None, one), (one, two)):
        assert in_place_when(side(fewer), side(more)) == EITHER_SUSPENDED
        assert in_place_when(side(more), side(fewer)) == NEVER


def test_a_changed_toleration_would_leave_the_old_one_behind(in_place_when):
    sides = ([runtime(), trainjob(spec=patched({"tolerations": [{"key": "a", "value": value}]}))] for value in "xy")
    assert in_place_when(*sides) == NEVER


def test_a_rendered_trial_is_not_taken_for_another_under_a_new_hash(cli, folder):
    for name, values in (("old", "LR: [1]"), ("new", "LR: [2]")):
        job = trainjob(metadata={"annotations": {"trainrender/sweep": values}})
        folder({f"{name}.yaml": cli(stdin=dump(runtime(), job)).out})
    assert cli("diff", "old.yaml", "new.yaml").out.endswith("1 started anew, 1 removed\n")


@pytest.mark.parametrize(
    "start",
    [
        "kind:" + " " * 40 + "Secret",
        "kind:\n" + " " * 20 + "'Secret'",
        "kind:  # for the database\n  Secret",
        "kind: !!str &a Secret",
        '{\\n\\t\\"kind\\":\\t\\"Secret\\"',
        "# kind: Secret",
        "kind: |2-\n  Secret",
        "kind: SecretList",
        "x: &a Secret\nkind: *a",
        "kind: # a\\nb\n  Secret",
        "# copied\\nkind:\\tSecret",
    ],
)
def test_a_secrets_manifest_in_a_config_map_is_hidden_however_it_is_spaced(start, diff):
    def holding(password):
        data = {"secret.yaml": f"{start}\nstringData: {{password: {password}}}\n", "plain": f"kind of {len(password)}"}
        return [{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": data}]

    run = diff(holding("hunter2"), holding("hunter33"))
    assert "hunter" not in run.out + run.err
    assert "(hidden)" in run.out and "kind of 8" in run.out


def test_code_that_only_speaks_of_a_secret_is_shown(diff):
    def holding(rate):
        data = {"a.py": f"# The token is in a Secret.\ndataset = load(data, kind='train')\nlr = {rate}\n"}
        return [{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": data}]

    assert "lr = 2" in diff(holding(1), holding(2)).out
