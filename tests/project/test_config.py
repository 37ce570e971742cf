"""Options come from a config file and from flags."""

from tests.manifests import dump, load, only, trainjob

JOB = dump(trainjob("torch-distributed"))


CONFIG = "apiVersion: trainrender/v1\nkind: RenderConfig\nspec:\n"


def test_flags_win_over_the_config_whose_paths_are_relative_to_it(cli, folder):
    runtime = cli("runtimes", "torch-distributed").out
    folder(
        {
            "conf/c.yaml": f"{CONFIG}  namespace: a\n  bundledRuntimes: no\n  runtimes: [lib]\n",
            "conf/lib/r.yaml": runtime,
        }
    )
    assert only(load(cli("--config", "conf/c.yaml", stdin=JOB).out), "JobSet")["metadata"]["namespace"] == "a"
    assert (
        only(load(cli("--config", "conf/c.yaml", "-n", "b", stdin=JOB).out), "JobSet")["metadata"]["namespace"] == "b"
    )


def test_an_unknown_config_key_is_an_error(cli, folder):
    folder({"c.yaml": f"{CONFIG}  sshKey: external\n"})
    message = "c.yaml:4: error: RenderConfig: spec.sshKey: unknown field; did you mean sshKeys? [unknown-field]\n"
    assert cli("--config", "c.yaml", stdin=JOB) == (1, "", message)


def test_a_config_that_is_not_applied_gets_a_warning(cli, folder):
    folder({"job.yaml": JOB, "trainrender.yaml": f"{CONFIG}  namespace: a\n"})
    assert "pass --config trainrender.yaml" in cli("render", ".").err
    assert cli("render", ".", "--config", "trainrender.yaml").err == ""
