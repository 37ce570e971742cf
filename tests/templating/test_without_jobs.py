"""Some mistakes in templates and rules show whatever the jobs are."""

import pytest

from tests.manifests import dump, trainjob
from tests.repositories import locked_config, runtime_with


@pytest.fixture(autouse=True)
def held(cli, folder):
    folder({"trainrender.yaml": locked_config(templates=["t"], rules=["r"]), "runtime.yaml": runtime_with("image:1")})
    folder({"jobs/a.yaml": dump(trainjob()), "t/patches/a.yaml.j2": "", "r/a.j2": ""})
    assert cli("build").code == 0


@pytest.mark.parametrize("file", ["t/patches/a.yaml.j2", "t/hostfile.j2", "t/_macros.j2", "r/a.j2", "r/_macros.j2"])
@pytest.mark.parametrize("text", ["\n{% if %}", "\n{{ name | no_such_filter }}"])
@pytest.mark.parametrize("flags", [[], ["--update=demo"]])
def test_a_syntax_error_fails_the_build_once(file, text, flags, cli, folder):
    folder({file: text})
    done = cli("build", *flags)
    assert (done.code, done.err.count(f"{file}:2: error: ")) == (1, 1)


@pytest.mark.parametrize(
    "name", ["patches/gpu/a.yaml.j2", "patches/a.yaml.jinja", "objects/x/a.yaml", "x/patches/a.j2"]
)
def test_a_file_that_is_never_applied_is_a_warning(name, cli, folder):
    folder({f"t/{name}": ""})
    assert f"t/{name}: warning: is never applied" in cli("build").err


@pytest.mark.parametrize("included", ["'patches/gpu/a.yaml.j2'", "'patches/' ~ 'gpu/a.yaml.j2'"])
def test_what_is_included_or_is_no_template_is_not(included, cli, folder):
    folder({"t/patches/a.yaml.j2": f"{{% include {included} %}}", "t/patches/gpu/a.yaml.j2": ""})
    folder({"t/patches/README.md": "", "t/patches/_lib/a.j2": "", "t/macros.j2": ""})
    assert cli("build") == (0, "", "")
