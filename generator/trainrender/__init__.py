"""Render Kubeflow TrainJobs into JobSets at build time."""

from trainrender.api import Result, render
from trainrender.findings import Finding
from trainrender.options import Options
from trainrender.version import __version__

__all__ = ["Finding", "Options", "Result", "__version__", "render"]
