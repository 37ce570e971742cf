import pkgutil
import re

from trainrender.cli import commands


def groups(text):
    """The names under each heading that lists commands."""
    found = re.findall(r"(?m)^(\w.*):\n((?:  \w.*\n)+)", text)
    return {title: re.findall(r"(?m)^  (\S+)", lines) for title, lines in found}


def test_everyday_commands_come_first_and_hooks_and_plugins_apart(cli):
    everyday, _, for_tools = groups(cli("--help").out).items()
    assert everyday == ("everyday commands", ["init", "run", "build", "diff", "status", "logs", "retire"])
    assert for_tools[0].startswith("hooks and plugins")
    assert for_tools[1] == ["hook-build", "hook", "hook-validate", "argocd", "helm"]


def test_every_command_is_listed_once_and_has_its_own_help(cli):
    listed = [name for names in groups(cli("--help").out).values() for name in names]
    assert sorted(listed) == sorted(each.name.replace("_", "-") for each in pkgutil.iter_modules(commands.__path__))
    for name in listed:
        assert cli(name, "--help").out.startswith(f"usage: trainrender {name} ")
