"""Render Kubeflow TrainJobs into JobSets at build time."""

from typing import TYPE_CHECKING

from trainrender.findings import Finding
from trainrender.options import Options
from trainrender.version import __version__

if TYPE_CHECKING:
    from trainrender.api import Result, render
else:

    def __getattr__(name: str) -> object:
        """Import the API on first use. The command and the templates' worker import this package, and don't need it."""
        if name not in ("Result", "render"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from trainrender import api

        return getattr(api, name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__all__ = ["Finding", "Options", "Result", "__version__", "render"]
