"""Define the one record of options, whether it is filled from flags, a config or a program."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple


class Options(NamedTuple):
    """Options say how to render. Each field is a config key in snake case, and docs/reference/cli.md describes them."""

    runtimes: Sequence[str] = ()
    namespace: str | None = None
    templates: str | Sequence[str] | None = None
    ssh_keys: str = "auto"
    inputs: str = "auto"
    cluster_domain: str = "cluster.local"
    bundled_runtimes: bool = True
    gang_scheduler: str | None = None
    values: Mapping[str, Any] = MappingProxyType({})
    ignore: Sequence[str] = ()
    allow_fields: Sequence[str] = ()
    strict: bool = False
    paths: Sequence[str] = ()
    kustomize: str | None = None
    output_dir: str | None = None
    lock: bool = False
    rules: Sequence[str] = ()
    allow_skip: bool = False
    jobset_version: str = "0.12"
    accelerators: Mapping[str, int] = MappingProxyType({})
    allow_kinds: Sequence[str] | None = None


class LockRequest(NamedTuple):
    """A LockRequest says what one run may do to locked jobs. A config can't, as it would ask at every run."""

    update: Sequence[str] = ()  # the patterns of the jobs to render afresh
    adopt: bool = False
    takes_edits: bool = False  # whether an edited or unsealed output counts as it stands, as on a diff's old side


SSH_KEY_MODES = ("auto", "derived", "random", "external")
INPUT_MODES = ("auto", "keep", "drop")
VERDICTS = ("new", "restarted", "in-place", "refused", "removed")  # of `diff`
JOBSET_VERSIONS = ("0.8", "0.9", "0.10", "0.11", "0.12")
