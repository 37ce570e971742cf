"""This package decides which SSH key each MPI job gets, if any."""

from collections.abc import Callable
from enum import Enum, auto
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from trainrender.plan.plan import Plan

if TYPE_CHECKING:
    from trainrender.keys.maker import KeyMaker

SEED_VARIABLE = "TRAINRENDER_SSH_SEED"
SEED_FILE_VARIABLE = "TRAINRENDER_SSH_SEED_FILE"

_SET_A_SEED = f"set {SEED_VARIABLE} or {SEED_FILE_VARIABLE}, or make the Secret yourself with sshKeys: external"
_FROM_HELM = "postrenderer.helm.sh/postrender-filename"  # Helm 4 puts it on all that it sends a post-renderer


class KeyPair(NamedTuple):
    """A KeyPair holds the text of both halves of an SSH key."""

    private_key: str
    public_key: str


class Destination(Enum):
    """A Destination is where a run's SSH Secrets go."""

    STREAM = auto()
    OUTPUT_FOLDER = auto()
    ARGO_CD = auto()
    HELM = auto()  # which doesn't tell its post-renderer the release's namespace
    SSH_SECRET = auto()  # the command that prints nothing else


# What a mode of `sshKeys` stands for at a destination, where that is another mode.
_MODES = {
    (Destination.OUTPUT_FOLDER, "auto"): "external",  # the folder is for committing
    (Destination.ARGO_CD, "auto"): "derived",  # a random key would differ at every sync
    (Destination.HELM, "auto"): "derived",  # a random key would fail every upgrade, and Helm would hide the warning
    (Destination.SSH_SECRET, "external"): "auto",  # that is the config of those who need the command
}


class KeySettings(NamedTuple):
    """KeySettings say how a run makes its keys, apart from the option `sshKeys` and the seed."""

    destination: Destination = Destination.STREAM
    scope: str = ""  # the Argo CD project, which goes into each derived key
    only_namespace: str | None = None  # the one namespace that may have keys, if they are confined
    into_package: bool = False  # whether the Secrets will be written into a kpt package
    dry_run: bool = False  # whether all jobs get one throwaway key, which needs no seed


class Keys:
    """Keys makes the key pair of each MPI job. It is not a record, so that no repr shows the seed."""

    def __init__(self, mode: str, settings: KeySettings, load_seed: Callable[[], bytes | None]) -> None:
        """Settle the mode, and load the seed if that needs one. Raises Refusal."""
        destination, self._scope, self._only_namespace, self._into_package, self._dry_run = settings
        self._mode = _MODES.get((destination, mode), mode)
        self._under_helm = destination is Destination.HELM
        self._seed = (load_seed() or b"") if self._mode in ("auto", "derived") and not self._dry_run else b""
        self._maker: KeyMaker | None = None

    @property
    def works_ahead(self) -> bool:
        """Tell whether so many keys have been derived that it pays to `expect` the next ones."""
        return bool(self._maker and self._maker.works_ahead)

    def expect(self, plan: Plan) -> None:
        """Have the job's key derived in a second process before its turn comes."""
        if self._maker and plan.hostfile:
            self._maker.expect(plan.namespace, plan.name)

    def pair(self, plan: Plan) -> KeyPair | None:
        """Return the job's key, or None if it needs none, or that is someone else's to make, or it can't be made."""
        if self._mode == "external" or not plan.hostfile:
            return None
        if self._only_namespace and not plan.namespace:  # a locked JobSet may name none, and Argo CD puts it there
            plan.namespace = self._only_namespace
        if self._refuse_foreign_namespace(plan):
            return None
        if self._into_package and (self._seed or self._dry_run or self._mode != "derived"):
            message = "its private SSH key is written into the package, where git will pick it up"
            plan.add_job_finding("key-in-package", (), message, "delete that Secret, and use sshKeys: external")
        if self._dry_run:
            return self._throwaway
        if self._mode != "random" and self._seed:
            return self._derived(plan)
        if self._mode == "derived":
            plan.add_job_finding("ssh-seed", (), "there is no seed to derive its SSH key from", _SET_A_SEED)
            return None
        if self._mode == "auto" and not self._into_package:  # a package keeps its key
            message = "its SSH key is random, so a second apply will be refused: the Secret is immutable"
            plan.add_job_finding("random-key", (), message, f"{_SET_A_SEED}, or accept that with --ssh-keys random")
        return KeyPair(*self._loaded_maker().random())

    def close(self) -> None:
        """End the second process, if one was started."""
        if self._maker:
            self._maker.close()

    def _refuse_foreign_namespace(self, plan: Plan) -> bool:
        """Add an error if keys are confined to a namespace that is not the job's, and tell whether they are."""
        only = self._only_namespace
        if only is None or (only and plan.namespace == only):
            return False
        place = f"its own namespace, {only}" if only else "a destination namespace, and has none"
        message = f"an app gets SSH keys only for {place}"
        fix = "move the job there, or make the Secret yourself with sshKeys: external"
        plan.add_job_finding("foreign-namespace", ("metadata", "namespace"), message, fix)
        return True

    def _derived(self, plan: Plan) -> KeyPair | None:
        """Return the key that the seed gives this job, unless another release's job could get the same."""
        if not plan.namespace and (self._under_helm or _FROM_HELM in plan.source.annotations):
            message = "Helm doesn't pass its namespace on, so releases in two namespaces would get one SSH key"
            fix = "set the job's namespace to {{ .Release.Namespace }}, or pass --post-renderer-args=--namespace=NS"
            plan.add_job_finding("missing-field", ("metadata", "namespace"), message, fix)
            return None
        return KeyPair(*self._loaded_maker().derived(plan.namespace, plan.name))

    @cached_property
    def _throwaway(self) -> KeyPair:
        return KeyPair(*self._loaded_maker().random())

    def _loaded_maker(self) -> "KeyMaker":
        from trainrender.keys.maker import KeyMaker  # cryptography is slow to import, and most runs need no key

        self._maker = self._maker or KeyMaker(self._seed, self._scope)
        return self._maker
