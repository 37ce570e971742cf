"""Warn of a label or annotation for KAI Scheduler whose value it can't read."""

from trainrender.findings.wording import shown
from trainrender.gangs.kai_settings import SETTINGS, Metadata
from trainrender.plan.plan import Plan


def check(plan: Plan) -> None:
    """Report each value that was left out of the job's PodGroups, as KAI's grouper would leave it out."""
    metadata = Metadata(plan.jobset)
    for setting in SETTINGS.values():
        for path, value in metadata.entries(setting.field, setting.key).items():
            if not setting.accepts(value):
                message = f"has no effect, as KAI can't read {shown(value)}"
                plan.add_jobset_finding("field-unused", path, message, f"write {setting.expected}")
