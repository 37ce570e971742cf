"""Hold a command's parsed arguments, and read the input that they name."""

import os
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from trainrender.cli import console
from trainrender.findings import finding
from trainrender.findings.log import FindingLog
from trainrender.integrations.invocation import Invocation, Request
from trainrender.options import LockRequest
from trainrender.project import config
from trainrender.project.files import Files


class Arguments(NamedTuple):
    """Arguments are what the command line says. Each command has only some of them."""

    paths: Sequence[str] = ()
    flags: Mapping[str, Any] = MappingProxyType({})  # the fields of Options that were given
    config: str | None = None
    name: str | None = None
    format: str = "text"
    check: bool = False
    prune: bool = False
    update: Sequence[str] = ()
    adopt: bool = False
    base: str | None = None
    fail_on: Sequence[str] | None = None
    allow_reruns: bool = False
    audit: bool = False
    runtime: str = "torch-distributed"
    ci: str | None = None
    nodes: int | None = None
    processes: int | None = None
    env: Sequence[tuple[str, str]] = ()
    mounts: Sequence[tuple[str, str]] = ()
    dry_run: bool = False
    jobs: Sequence[str] = ()  # names or patterns
    context: str | None = None
    wait: bool = False
    timeout: float | None = None  # in seconds
    all_pods: bool = False
    pod: str | None = None
    follow: bool = False
    replaced: Sequence[tuple[str, str]] = ()  # each flag and value that a later one of the same name has replaced
    install_from: str | None = None
    ci_only: bool = False

    def request(self) -> Request:
        """Ask for the paths, with the config and the flags."""
        overrides = {**self.flags, **({"paths": self.paths} if self.paths else {})}
        lock = LockRequest(self.update, self.adopt)
        return Request(self.config, [overrides], lock=lock, track=console.with_progress, renders_at_once=True)

    def project_request(self, folder: str) -> Request:
        """Ask for the project in this folder, with its own config and the flags."""
        return self._replace(paths=(), config=config.file_in(folder)).request()._replace(project=folder)

    def project_folders(self) -> list[str]:
        """Return the folders that the paths name, each once, or else the working folder."""
        return list({os.path.realpath(folder): folder for folder in self.paths or ["."]}.values())

    def request_or_project(self) -> Request:
        """Ask as `request` does, or for the project in the working folder if there is no other input."""
        names_input = self.paths or self.config or "kustomize" in self.flags
        if names_input or not (os.path.lexists(config.FILE) and console.has_no_input()):
            return self.request()
        return self.project_request(".")


def load(arguments: Arguments, request: Request | None = None) -> Invocation:
    """Read the config and the input, and resolve the options."""
    files = Files(FindingLog())
    for flag, value in arguments.replaced:
        files.log.add(finding("flag-repeated", f"{flag} {value} is not used, as a later {flag} replaces it"))
    return Invocation(request or arguments.request(), files)
