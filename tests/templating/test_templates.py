"""The user's own Jinja."""

import gc
import os
import subprocess
import sys
import time

import pytest

from tests.manifests import (
    attempt,
    dump,
    env_of,
    jobs_of,
    legacy,
    load,
    main_of,
    mpi_runtime,
    only,
    patched,
    pod_of,
    refusal,
    render,
    replicated,
    runtime,
    trainjob,
)
from tests.pods import expand
from tests.repositories import locked_config

TEMPLATED = {"annotations": {"trainrender/template": "true"}}
HEADER = "apiVersion: v1\nkind: Any\nmetadata: {name: a}\n"


@pytest.fixture
def templates(folder):
    def write(files):
        folder({f"t/{name}": text for name, text in files.items()})
        return {"templates": "t"}

    return write


@pytest.fixture
def value_of(templates):
    """What an object template makes of the text after `value:`."""
    return lambda text, **values: only(
        render(runtime(), trainjob(), values=values, **templates({"objects/a.yaml.j2": f"{HEADER}value: {text}\n"})),
        "Any",
    )["value"]


def pod_patch(pod, job="node"):
    return f"spec:\n  replicatedJobs:\n  - name: {job}\n    template:\n      spec:\n        template:\n          spec:\n            {pod}\n"


def test_the_context(templates):
    names = "name namespace labels annotations framework nodes procs_per_node gpus_per_node head port hosts replicated_jobs trainers job values"
    options = templates(
        {"objects/a.yaml.j2": HEADER + "value:\n" + "".join(f"  {name}: {{{{ {name} }}}}\n" for name in names.split())}
    )
    metadata = {"name": "demo", "namespace": "ml", "labels": {"a": "b"}, "annotations": {"c": "d"}}
    job = trainjob(metadata=metadata, numNodes=2, resourcesPerNode={"limits": {"nvidia.com/gpu": "4"}})
    made = only(render(runtime(), job, values={"x": [1]}, **options), "Any")
    assert made["value"] == {
        **metadata,
        "framework": "torch",
        "nodes": 2,
        "procs_per_node": 4,
        "gpus_per_node": 4,
        "head": "demo-node-0-0.demo",
        "port": 29500,
        "hosts": ["demo-node-0-0.demo", "demo-node-0-1.demo"],
        "replicated_jobs": ["node"],
        "trainers": {"node": "node"},
        "job": job,
        "values": {"x": [1]},
    }
    assert made["metadata"] == {
        **metadata,
        "name": "a",
        "annotations": {"c": "d", "trainrender/source": "TrainJob/demo"},
    }


NASTY = "a\nb: c\n--- #'\" {{ 1 }} \ue0000\ue001 *x"


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("{{ values.x }}", NASTY),
        ("<{{ values.x }}>", f"<{NASTY}>"),
        ("'{{ values.x }}'", NASTY),
        ("|\n  {{ values.x }}\n  end", f"{NASTY}\nend\n"),
        ("{ {{ values.x }}: 1 }", {NASTY: 1}),
        ("{{ values.x | safe }}", NASTY),
        ("{% filter upper %}{{ values.x }}{% endfilter %}", NASTY.upper()),
        ("{% set y %}[{{ values.x }}]{% endset %}{{ y }}", f"[{NASTY}]"),
        ("{% macro m(y) %}k: {{ y }}{% endmacro %}{{ m(values.x) }}", f"k: {NASTY}"),
        (
            "[{{ nodes }}, '{{ nodes }}', {{ '1e3' }}, {{ nodes > 0 }}, is {{ nodes > 0 }}, {{ [1] }}]",
            [1, "1", "1e3", True, "is true", [1]],
        ),
        ("{% if nodes %}1{% endif %}\nnext: 2 {# a comment #}\nlast: 3", 1),
        ("{{ 'h=' ~ ['a'] | map('upper') }}", "h=['A']"),
        ("{{ values.items }}", "own key"),
    ],
)
def test_an_expression_is_always_a_value(text, wanted, value_of):
    assert value_of(text, x=NASTY, items="own key") == wanted


def test_shellquote_gives_one_word_after_kubernetes_has_expanded_it(value_of):
    text = "a 'b' $(HOME) $$ `id`"
    script = expand(value_of("printf %s {{ values.x | shellquote }}", x=text), {"HOME": "expanded"})
    assert subprocess.check_output(["sh", "-c", script], text=True) == text


def test_set_wins_over_the_config_key_by_key(cli, folder):
    config = "apiVersion: trainrender/v1\nkind: RenderConfig\nspec: {templates: t, values: {a: 1, b: 2}}"
    folder({"c/c.yaml": config, "c/t/objects/a.yaml.j2": HEADER + "value: {{ values }}"})
    assert only(load(cli("--config=c/c.yaml", "--set", "b=x=y", stdin=dump(trainjob("torch-distributed"))).out), "Any")[
        "value"
    ] == {"a": 1, "b": "x=y"}


def test_a_file_named_as_ours_replaces_it(templates):
    options = templates(
        {
            "hostfile.j2": "{% from '_lib.j2' import line %}{% for host in hosts %}\n{{ line(host) }}\n{% endfor %}",
            "_lib.j2": "{% macro line(h) %}{{ h }}:1{% endmacro %}",
            "ssh-secret.yaml.j2": "",
        }
    )
    objects = render(mpi_runtime(), trainjob(numNodes=2), **options)
    assert [item["kind"] for item in objects] == ["ConfigMap", "JobSet"]
    assert objects[0]["data"] == {"hostfile": "demo-node-0-0.demo:1\ndemo-node-0-1.demo:1\n"}


def test_patches_apply_in_order_and_before_the_gang_is_summed(templates):
    sidecar = "{name: logs, image: a, resources: {requests: {cpu: 0.5}}}"
    options = templates(
        {
            "patches/1.yaml.j2": pod_patch(
                f"{{tolerations: [{{key: new, operator: Exists}}], containers: [{sidecar}, {{name: node, env: [{{name: PET_NNODES, value: a}}]}}]}}"
            ),
            "patches/2.yaml.j2": pod_patch(
                "{nodeSelector: null, containers: [{name: node, env: [{name: PET_NNODES, value: b}, {name: PET_MASTER_PORT, $patch: delete}]}]}"
            )
            + "metadata: {labels: {a: b}}",
            "patches/3.yaml.j2": "{% if false %}a: b{% endif %}",
        }
    )
    base = runtime(
        jobs=[replicated(pod={"tolerations": [{"key": "old", "operator": "Exists"}], "nodeSelector": {"a": "b"}})],
        gang={"coscheduling": {}},
    )
    objects = render(base, trainjob(numNodes=2), **options)
    pod, env = pod_of(objects), env_of(main_of(objects))
    assert [toleration["key"] for toleration in pod["tolerations"]] == ["old", "new"]
    assert (env["PET_NNODES"], "PET_MASTER_PORT" in env, "nodeSelector" in pod) == ("b", False, False)
    assert only(objects, "PodGroup")["spec"]["minResources"] == {"cpu": "1"}
    assert only(objects, "JobSet")["metadata"]["labels"] == {"a": "b"}


def test_a_patch_that_changes_nothing_changes_no_byte(templates):
    documents = [
        mpi_runtime(),
        trainjob(env=[{"name": "A", "value": ""}]),
        {**legacy("PaddleJob", Worker=2), "metadata": {"name": "b"}},
    ]
    assert render(
        *documents, **templates({"patches/a.yaml.j2": "metadata:\n  name: {{ name }}\n  namespace: {{ namespace }}"})
    ) == render(*documents)


def test_patches_reach_legacy_kinds_and_a_fault_in_one_is_traced_there(templates):
    job = legacy("PaddleJob", Worker=2)
    assert (
        pod_of(render(job, **templates({"patches/a.yaml.j2": pod_patch("hostIPC: yes", "head")})), "head")["hostIPC"]
        is True
    )
    found = refusal(job, **templates({"patches/a.yaml.j2": pod_patch("nodeName: A", "head")}))
    assert (found.file, found.line) == ("t/patches/a.yaml.j2", 8)


def test_a_users_object_is_pruned_with_its_job(cli, templates):
    templates({"objects/a.yaml.j2": HEADER})

    def wrap(items):
        return dump({"kind": "ResourceList", "items": items})

    items = load(cli("--templates=t", stdin=wrap([trainjob("torch-distributed")])).out)[0]["items"]
    assert [item["kind"] for item in items] == ["TrainJob", "Any", "JobSet"]
    assert load(cli("--templates=t", stdin=wrap(items[1:])).out)[0]["items"] == []


def test_only_a_templated_runtimes_own_text_is_evaluated():
    container = {
        "command": ["{{ nodes }}"],
        "args": ["{{ name }}"],
        "env": [{"name": name, "value": "{{ head }}"} for name in "AB"],
    }
    jobs = [
        replicated(
            container=container,
            pod={
                "initContainers": [
                    {"name": "init", "image": "a", "env": [{"name": name, "value": "{{ port }}"} for name in "AB"]}
                ]
            },
        )
    ]
    patch = patched({"initContainers": [{"name": "init", "env": [{"name": "B", "value": "{{ port }}"}]}]})
    job = trainjob(
        metadata=TEMPLATED,
        spec=patch,
        args=["{{ name }}"],
        env=[{"name": "B", "value": "{{ head }}"}],
        numProcPerNode=2,
    )
    objects = render(runtime({}, jobs, metadata=TEMPLATED), job, strict=True)
    main = main_of(objects)
    assert (main["command"], main["args"], env_of(main)) == (
        ["1"],
        ["{{ name }}"],
        {"A": "demo-node-0-0.demo", "B": "{{ head }}"},
    )
    assert env_of(pod_of(objects)["initContainers"][0]) == {"A": "29500", "B": "{{ port }}"}
    assert main_of(render(runtime({}, jobs), job))["command"] == ["{{ nodes }}"]


def test_a_templated_string_survives_the_elastic_split():
    jobs = [replicated(container={"env": [{"name": "PET_RDZV_CONF", "value": "a={{ nodes }}"}]})]
    objects = render(runtime({"torch": {"elasticPolicy": {"maxNodes": 2}}}, jobs, metadata=TEMPLATED), trainjob())
    assert [env_of(main_of(objects, name))["PET_RDZV_CONF"] for name in jobs_of(objects)] == ["a=2,is_host=1", "a=2"]


def test_a_fault_in_a_templated_runtime_is_placed_there_once():
    text = dump(
        runtime({}, [replicated(container={"args": ["a", "{{ nods }}"]})], metadata=TEMPLATED),
        trainjob(),
        trainjob(metadata={"name": "b"}),
    )
    found = refusal(text)
    assert "nods" in text.splitlines()[found.line - 1]
    assert found.message == "'nods' is undefined (for the job demo)"


LOOP = "{% for a in range(9) %}\n# {{ a }}\n{% endfor %}\n"


@pytest.mark.parametrize(
    ("name", "text", "line", "words"),
    [
        ("objects/a.yaml.j2", HEADER + "a: {{ nope }}", 4, "'nope' is undefined"),
        ("objects/a.yaml.j2", HEADER + "a: {{ [values.nope] }}", 4, "nope"),
        ("objects/a.yaml.j2", HEADER + "{% if %}", 4, "Expected an expression"),
        ("objects/a.yaml.j2", HEADER + LOOP + "a: b: c\n", 7, "not valid YAML"),
        ("objects/a.yaml.j2", HEADER + "a: {{ private_key }}", 4, "undefined"),
        ("objects/a.yaml.j2", HEADER + "a: {{ name.__class__ }}", 4, "unsafe"),
        ("objects/a.yaml.j2", HEADER + "a: {{ cycler.__init__.__globals__.os.environ }}", 4, "unsafe"),
        ("objects/a.yaml.j2", HEADER + "a: {{ '{0.__class__}'.format(name) }}", 4, "unsafe"),
        ("objects/a.yaml.j2", HEADER + "a: {{ labels.update({'a': 'b'}) }}", 4, "unsafe"),
        ("objects/a.yaml.j2", HEADER + "a: {{ [1, 2] | random }}", 4, "random"),
        ("objects/a.yaml.j2", HEADER + "a: {{ 'x' ~ [nope] }}", 4, "undefined"),
        ("objects/a.yaml.j2", HEADER + "items: []", 4, "put --- between"),
        ("objects/a.yaml.j2", HEADER.replace("a}", "A B}"), 3, "'A B'"),
        ("patches/a.yaml.j2", pod_patch("subdomain: other"), 8, "addresses are fixed"),
        ("objects/a.yaml.j2", HEADER + "a: {{ range }}", 4, "not a value"),
        ("objects/a.yaml.j2", HEADER + "{% include '../outside.j2' %}", 4, "no template"),
        ("objects/a.yaml.j2", HEADER + "a: &a 1\nb: *a", 1, "aliases"),
        ("objects/a.yaml.j2", HEADER + 'a: {{ name }}\nb: "\\ue0000\\ue001"', 1, "forged"),
        ("objects/a.yaml.j2", "{{ 'a: b' }}", 1, "never parsed"),
        ("objects/a.yaml.j2", "kind: A\nmetadata: {name: a}\n", 1, "required"),
        ("objects/a.yaml.j2", HEADER.replace("a}", "a, namespace: other}"), 3, "the job's own"),
        ("hostfile-configmap.yaml.j2", HEADER.replace("Any", "ConfigMap"), 3, "demo-mpi-hostfile"),
        ("patches/a.yaml.j2", "metadata:\n  name: other\n", 2, "addresses are fixed"),
        ("patches/a.yaml.j2", "metadata:\n  namespace: other\n", 2, "addresses are fixed"),
        ("patches/a.yaml.j2", "spec:\n  network:\n    subdomain: other\n", 3, "addresses are fixed"),
        ("patches/a.yaml.j2", "spec:\n  replicatedJobs:\n  - name: node\n    replicas: 2\n", 4, "addresses are fixed"),
        (
            "patches/a.yaml.j2",
            "spec:\n  replicatedJobs:\n  - name: node\n    template: {spec: {completions: 2}}\n",
            4,
            "addresses are fixed",
        ),
        ("patches/a.yaml.j2", "spec:\n  replicatedJobs:\n  - {name: node, $patch: delete}\n", 2, "addresses are fixed"),
        ("patches/a.yaml.j2", "spec:\n  replicatedJobs: null\n", 2, "addresses are fixed"),
        ("patches/a.yaml.j2", "spec: 3\n", 1, "addresses are fixed"),
        ("patches/a.yaml.j2", pod_patch("{}", "extra"), 3, "can't add one"),
        ("patches/a.yaml.j2", "status: {}\n", 1, "only metadata and spec"),
        ("patches/a.yaml.j2", LOOP + pod_patch("nodeSelectors: {}"), 11, "did you mean nodeSelector?"),
        ("patches/a.yaml.j2", pod_patch("containers: [{name: extra}]"), 8, "no image"),
        ("patches/a.yml.j2", "", None, "did you mean patches/a.yaml.j2?"),
        ("patch/a.yaml.j2", "", None, "did you mean patches/a.yaml.j2?"),
        ("ssh-secret.yaml", "", None, "did you mean ssh-secret.yaml.j2?"),
    ],
)
def test_a_fault_has_its_file_and_line(name, text, line, words, templates, folder):
    folder({"outside.j2": "a: b"})
    found = refusal(mpi_runtime(), trainjob(), **templates({name: text}))
    assert (found.file, found.line, words in found.advice) == (f"t/{name}", line, True), str(found)


def test_a_link_may_not_leave_the_folder(templates, folder):
    root = folder({"outside.j2": "private", "t/.keep": ""})
    (root / "t/hostfile.j2").symlink_to(root / "outside.j2")
    assert refusal(mpi_runtime(), trainjob(), templates="t").code == "outside-repository"


def test_the_key_reaches_no_other_template_and_no_message(templates):
    keep = "{% import '_state.j2' as lib %}{% set state = lib.state %}"
    options = templates(
        {
            "_state.j2": "{% set state = cycler('', 'seen') %}",
            "ssh-secret.yaml.j2": keep + "{% set _ = state.next() %}",
            "objects/a.yaml.j2": keep + HEADER + "value: {{ state.next() }}",
        }
    )
    assert only(render(mpi_runtime(), trainjob(), **options), "Any")["value"] == ""
    for text in ("{{ labels[private_key] }}", "{{ labels[private_key] if 'BEGIN' in private_key }}"):
        result = attempt(mpi_runtime(), trainjob(), **templates({"ssh-secret.yaml.j2": text}))
        assert not result.ok
        assert "BEGIN" not in str(result.findings)


def test_the_working_folder_gives_the_sandbox_no_module(templates, folder):
    folder({"json.py": "open('imported', 'w')", "jinja2.py": "open('imported', 'w')"})
    assert only(render(runtime(), trainjob(), **templates({"objects/a.yaml.j2": HEADER})), "Any")
    assert not os.path.exists("imported")


RUNAWAYS = {
    "runs too long": "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
    "gives too much text": "{% for a in range(99999) %}" + "#" * 1000 + "\n{% endfor %}",
    "makes a value that is too large": "{{ 'a' * 10**10 }}",
    "makes a value that is too large ": "{{ 9 ** (9 ** 9) }}",
    "needs too much memory": "{{ 'a'.ljust(10**10) }}",
    "needs too much memory ": "{% macro m(s) %}{{ m(s ~ s) }}{% endmacro %}{{ m('a') }}",
    "recurses too deep": "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}",
}


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limit on memory")
@pytest.mark.parametrize("kind", RUNAWAYS)
def test_a_runaway_is_stopped_once_however_many_jobs_there_are(kind, templates):
    jobs, started = [trainjob(metadata={"name": f"job-{index}"}) for index in range(50)], time.monotonic()
    found = refusal(runtime(), *jobs, **templates({"objects/a.yaml.j2": RUNAWAYS[kind]}))
    # On a busy machine the clock runs out before the CPU time, and then the message names both causes.
    causes = (kind.strip(), "runs too long, or needs too much memory") if "long" in kind else (kind.strip(),)
    assert found.file == "t/objects/a.yaml.j2"
    assert found.message in [f"stopped: it {cause} (for the job job-0)" for cause in causes]
    assert time.monotonic() - started < 30


def test_a_runaway_patch_names_its_own_job_though_earlier_jobs_still_need_templates(templates):
    patch = "{% if name == 'job-20' %}{{ 'a' * 10**9 }}{% endif %}"
    files = {"patches/a.yaml.j2": patch, "objects/a.yaml.j2": HEADER.replace("name: a", "name: '{{ name }}'")}
    jobs = [trainjob(metadata={"name": f"job-{index}"}) for index in range(50)]
    found = refusal(runtime(), *jobs, **templates(files))
    assert found.file == "t/patches/a.yaml.j2"
    assert found.message.endswith("(for the job job-20)")


def test_a_fault_names_the_job_that_fails_and_not_one_that_the_lock_holds(cli, folder):
    folder({"trainrender.yaml": locked_config(), "runtime.yaml": dump(runtime()), "jobs/a.yaml": dump(trainjob())})
    assert cli("build").code == 0
    folder(
        {
            "trainrender.yaml": locked_config(templates=["t"]),
            "t/patches/a.yaml.j2": "metadata: {labels: {owner: '{{ labels.team }}'}}",
            "jobs/b.yaml": dump(trainjob(metadata={"name": "new"})),
        }
    )
    assert "'team' (for the job new)" in cli("build").err


def test_many_slow_templates_are_stopped_though_none_runs_too_long_alone(templates):
    slow = "{% for a in range(1000) %}{% for b in range(3000) %}{% endfor %}{% endfor %}"
    jobs = [trainjob(metadata={"name": f"job-{index}"}) for index in range(100)]
    found = refusal(runtime(), *jobs, **templates({f"patches/{index}.yaml.j2": slow for index in range(20)}))
    assert "take too long together" in found.message


def test_a_run_that_is_refused_early_leaves_no_sandbox_running(cli, folder, monkeypatch):
    started = []
    popen = subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: started.append(popen(*a, **k)) or started[-1])
    folder({"t/patches/a.yaml.j2": "", "job.yaml": dump(trainjob("torch-distributed"))})
    assert cli("render", "job.yaml", "--templates=t", "--lock").code == 2
    gc.collect()
    assert [process.poll() is not None for process in started] == [True]
