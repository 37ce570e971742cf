"""Run the kustomize program."""

import shutil
import subprocess
import time

from trainrender.documents import Document
from trainrender.findings import Refusal, finding
from trainrender.project.kustomize.audit import Audit
from trainrender.project.kustomize.failures import describe_failure
from trainrender.yamlio.reader import decode, read

_OUTPUT = "<kustomize build>"
_SECONDS = 50  # Argo CD gives up after 60


class Program:
    """A Program runs kustomize on what has been audited, within one limit on the time of all its builds."""

    def __init__(self, audit: Audit) -> None:
        self._audit = audit
        self._deadline = time.monotonic() + _SECONDS

    def build(self, real_folder: str) -> list[Document]:
        """Return the objects that `kustomize build` prints. Raises Refusal."""
        documents, findings = read(decode(self._run(real_folder), _OUTPUT), _OUTPUT)
        if findings:
            raise Refusal(*findings)
        return documents

    def _run(self, real_folder: str) -> bytes:
        if not (program := shutil.which("kustomize")):
            message = "there is a kustomization, but kustomize is not installed"
            raise Refusal(finding("kustomization", message, "put it on the PATH, as the plugin's image does"))
        try:
            # Plugins, exec and Helm are off by default. The environment has no seed, and no PATH on which to find git.
            done = subprocess.run(
                [program, "build", "--load-restrictor", "LoadRestrictionsRootOnly", real_folder],
                env={"GIT_ALLOW_PROTOCOL": "none"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=self._deadline - time.monotonic(),
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            reason = getattr(error, "strerror", None) or "it took too long"
            raise Refusal(finding("kustomization", f"kustomize did not finish: {reason}")) from None
        if done.returncode:
            raise Refusal(describe_failure(done.stderr.decode(errors="replace"), self._audit))
        return done.stdout
