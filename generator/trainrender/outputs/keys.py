"""Decide which SSH key each MPI job gets, if any."""

from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from trainrender.plan.plan import Plan

if TYPE_CHECKING:
    from trainrender.outputs.key_worker import KeyWorker

SEED_VARIABLE = "TRAINRENDER_SSH_SEED"
SEED_FILE_VARIABLE = "TRAINRENDER_SSH_SEED_FILE"

_SET_A_SEED = f"set {SEED_VARIABLE} or {SEED_FILE_VARIABLE}, or make the Secret yourself with sshKeys: external"
_FROM_HELM = "postrenderer.helm.sh/postrender-filename"  # Helm 4 puts it on all that it sends a post-renderer
_KEYS_BEFORE_A_WORKER = 50  # since it takes as long to start as a few hundred keys


class KeyPair(NamedTuple):
    """A KeyPair holds the text of both halves of an SSH key."""

    private_key: str
    public_key: str


class KeySettings(NamedTuple):
    """KeySettings say how a run makes its keys, apart from the seed."""

    mode: str
    scope: str = ""  # the Argo CD project, which goes into each derived key
    only_namespace: str | None = None  # the one namespace that may have keys, if they are confined
    into_package: bool = False  # whether the Secrets will be written into a kpt package
    dry_run: bool = False  # whether all jobs get one throwaway key, which needs no seed
    under_helm: bool = False  # whether we are its post-renderer, which is not told the release's namespace


class Keys:
    """Keys makes the key pair of each MPI job. It is not a record, so that no repr shows the seed."""

    def __init__(self, settings: KeySettings, seed: bytes | None) -> None:
        self._mode, self._scope, self._only_namespace, self._into_package, self._dry_run, self._under_helm = settings
        self._seed = seed or b""
        self._derived = 0
        self._worker: KeyWorker | None = None

    @property
    def works_ahead(self) -> bool:
        """Tell whether so many keys have been derived that it pays to `expect` the next ones."""
        return self._worker is not None

    def expect(self, plan: Plan) -> None:
        """Have the job's key derived in a second process before its turn comes."""
        if self._worker and plan.hostfile:
            self._worker.ask(self._private_number(plan))

    def pair(self, plan: Plan) -> KeyPair | None:
        """Return the job's key, or None if it needs none, or that is someone else's to make, or it can't be made."""
        if self._mode == "external" or not plan.hostfile:
            return None
        if self._only_namespace and not plan.namespace:  # a locked JobSet may name none, and Argo CD puts it there
            plan.namespace = self._only_namespace
        if self._only_namespace is not None and not plan.namespace == self._only_namespace != "":
            own = (
                f"its own namespace, {self._only_namespace}"
                if self._only_namespace
                else "a destination namespace, and has none"
            )
            fix = "move the job there, or make the Secret yourself with sshKeys: external"
            plan.add_job_finding(
                "foreign-namespace", ("metadata", "namespace"), f"an app gets SSH keys only for {own}", fix
            )
            return None
        if self._into_package and (self._seed or self._dry_run or self._mode != "derived"):
            message = "its private SSH key is written into the package, where git will pick it up"
            plan.add_job_finding("key-in-package", (), message, "delete that Secret, and use sshKeys: external")
        if self._dry_run:
            return self._throwaway
        if self._mode != "random" and self._seed:
            if not plan.namespace and (self._under_helm or _FROM_HELM in plan.source.annotations):
                message = "Helm doesn't pass its namespace on, so releases in two namespaces would get one SSH key"
                fix = "set the job's namespace to {{ .Release.Namespace }}, or pass --post-renderer-args=--namespace=NS"
                plan.add_job_finding("missing-field", ("metadata", "namespace"), message, fix)
                return None
            return self._derived_pair(plan)
        if self._mode == "derived":
            plan.add_job_finding("ssh-seed", (), "there is no seed to derive its SSH key from", _SET_A_SEED)
            return None
        if self._mode == "auto" and not self._into_package:  # a package keeps its key
            message = "its SSH key is random, so a second apply will be refused: the Secret is immutable"
            plan.add_job_finding("random-key", (), message, f"{_SET_A_SEED}, or accept that with --ssh-keys random")
        return _random_pair()

    def close(self) -> None:
        """End the second process, if one was started."""
        if self._worker:
            self._worker.close()

    @cached_property
    def _throwaway(self) -> KeyPair:
        return _random_pair()

    def _derived_pair(self, plan: Plan) -> KeyPair:
        from trainrender.outputs.key_pairs import make_pair

        self._derived += 1
        if self._derived == _KEYS_BEFORE_A_WORKER:
            from trainrender.outputs.key_worker import KeyWorker

            with suppress(OSError):  # an embedded Python has no program to start, and only speed is lost
                self._worker = KeyWorker()
        secret = self._private_number(plan)
        return KeyPair(*((self._worker and self._worker.take(secret)) or make_pair(secret)))

    def _private_number(self, plan: Plan) -> int:
        from trainrender.outputs.key_pairs import derive_secret

        return derive_secret(self._seed, self._scope, plan.namespace, plan.name)


def _random_pair() -> KeyPair:
    from trainrender.outputs.key_pairs import make_pair  # cryptography is slow to import, and most runs need no key

    return KeyPair(*make_pair(None))
