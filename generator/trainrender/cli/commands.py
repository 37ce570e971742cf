"""What each command does. Each returns its exit code."""

import sys
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from trainrender import bundled
from trainrender.cli import console
from trainrender.findings import Refusal, did_you_mean, finding, shown
from trainrender.hosts.files import Files
from trainrender.hosts.invocation import Invocation
from trainrender.yamlio.writer import write_stream


class Arguments(NamedTuple):
    paths: Sequence[str] = ()
    flags: Mapping[str, Any] = MappingProxyType({})  # the options that were given
    config: str | None = None
    name: str | None = None
    format: str = "text"
    output_dir: str | None = None
    check: bool = False
    prune: bool = False


def render(arguments: Arguments) -> int:
    invocation = load(arguments)
    rendering = invocation.render()
    if resource_list := invocation.resource_list:
        items, findings = resource_list.updated(rendering, invocation.options)
        console.emit(resource_list.answer(items, findings))
        return console.report(findings)
    console.emit(write_stream(rendering.documents))
    return console.report(rendering.findings)


def ssh_secret(arguments: Arguments) -> int:
    invocation = load(arguments)
    if invocation.options.ssh_keys == "external" and "ssh_keys" not in arguments.flags:
        # That is the config of just those who need this command.
        invocation.options = invocation.options._replace(ssh_keys="auto")
    rendering = invocation.render()
    console.emit(write_stream(secret for job in rendering.jobs for secret in job.key_holders))
    return console.report(rendering.findings)


def argocd(arguments: Arguments) -> int:
    from trainrender.hosts.argocd import generate

    rendering = generate(arguments.flags)
    console.emit(write_stream(rendering.documents))
    return console.report(rendering.findings)


def runtimes(arguments: Arguments) -> int:
    names = bundled.runtime_names()
    if arguments.name is None:
        summaries = {name: bundled.read("runtimes", f"{name}.yaml").partition("\n")[0].lstrip("# ") for name in names}
        width = max(map(len, names))
        console.emit("".join(f"{name:{width}}  {summary}\n" for name, summary in summaries.items()))
    elif arguments.name in names:
        console.emit(bundled.read("runtimes", f"{arguments.name}.yaml"))
    else:
        message = f"there is no bundled runtime {shown(arguments.name)}"
        raise Refusal(finding("runtime-not-found", message, did_you_mean(arguments.name, names)))
    return console.DONE


def load(arguments: Arguments) -> Invocation:
    if not arguments.paths and sys.stdin and sys.stdin.isatty():
        raise console.UsageError("nothing is piped in; try `trainrender render PATH` or `trainrender --help`")
    files = Files(output_dir=arguments.output_dir)
    invocation = Invocation(files.documents(arguments.paths or ["-"]), files)
    invocation.configure(arguments.config, arguments.flags)
    return invocation
