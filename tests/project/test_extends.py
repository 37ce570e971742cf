"""A config is laid over those that it extends."""

from tests.manifests import dump, load, only, runtime, trainjob
from tests.repositories import config, locked_config

JOB = dump(trainjob("torch-distributed"))


def label(key, value):
    return f"metadata: {{labels: {{{key}: '{value}'}}}}"


def rendered(cli, stdin=JOB):
    run = cli("render", "-", "--config=team/c.yaml", stdin=stdin)
    assert run.code == 0, run.err
    return load(run.out)


def test_maps_merge_scalars_are_replaced_and_lists_are_appended_to(cli, folder):
    values = {"net": {"card": "eth0", "speed": "fast"}}
    folder(
        {
            "base/c.yaml": config(namespace="base", templates="t", runtimes=["r.yaml"], values=values, ignore=["ttl"]),
            "base/r.yaml": dump(runtime(ttlSecondsAfterFinished=1)),
            "base/t/patches/a.yaml.j2": label("net", "{{ values.net.card }}-{{ values.net.speed }}"),
            "base/t/patches/z.yaml.j2": label("last", "base"),
            "team/c.yaml": config(
                extends=["../base/c.yaml"],
                namespace="team",
                templates=["t"],
                values={"net": {"card": "ib0"}},
                ignore=["older-api"],
                strict=True,
            ),
            "team/t/patches/a.yaml.j2": label("last", "team"),
        }
    )
    metadata = only(rendered(cli, dump(trainjob(numProcPerNode="auto"))), "JobSet")["metadata"]
    assert (metadata["namespace"], metadata["labels"]) == ("team", {"net": "ib0-fast", "last": "team"})


def test_a_later_replacement_wins_and_each_folder_imports_its_own(cli, folder, seeded):
    files = {"team/c.yaml": config(templates=["a", "b"]), "team/a/_shared.j2": "{% set word = 'shared' %}"}
    for name in "ab":
        files[f"team/{name}/hostfile.j2"] = name
        files[f"team/{name}/_own.j2"] = f"{{% set word = '{name}' %}}"
        imports = "{% import '_own.j2' as own %}{% import '_shared.j2' as shared %}\n"
        files[f"team/{name}/patches/p.yaml.j2"] = imports + label(name, "{{ own.word }}-{{ shared.word }}")
    folder(files)
    objects = rendered(cli, dump(trainjob("mpi-distributed")))
    assert only(objects, "ConfigMap")["data"] == {"hostfile": "b"}
    assert only(objects, "JobSet")["metadata"]["labels"] == {"a": "a-shared", "b": "b-shared"}


def test_a_config_that_is_reached_twice_applies_once(cli, folder):
    folder(
        {
            "base.yaml": config(namespace="base", templates="t"),
            "t/objects/a.yaml.j2": "{apiVersion: v1, kind: Service, metadata: {name: '{{ name }}'}}",
            "a.yaml": config(extends=["base.yaml"], namespace="a"),
            "b.yaml": config(extends=["base.yaml"]),
            "team/c.yaml": config(extends=["../a.yaml", "../b.yaml"]),
        }
    )
    assert only(rendered(cli), "Service")["metadata"]["namespace"] == "a"


def test_a_cycle_and_a_missing_file_are_errors(cli, folder):
    folder({"a.yaml": config(extends=["team/c.yaml"]), "team/c.yaml": config(extends=["../a.yaml"])})
    assert "cycle: team/c.yaml -> a.yaml -> team/c.yaml" in cli("--config=team/c.yaml", stdin=JOB).err
    folder({"a.yaml": config(extends=["gone.yaml"])})
    assert cli("--config=team/c.yaml", stdin=JOB).err.startswith("gone.yaml: error")


def test_paths_on_the_command_line_replace_the_configs(cli, folder):
    folder({"c.yaml": locked_config(lock=False, runtimes=[], kustomize="missing"), "job.yaml": JOB})
    assert cli("render", "job.yaml", "--config=c.yaml").code == 0
