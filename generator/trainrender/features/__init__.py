"""Each module or package here is a feature that one annotation switches on, for a job of any kind.

Most jobs use none, so the larger ones are imported when they are first asked for.
"""

from trainrender.documents import Document, Trial
from trainrender.features import shared_memory
from trainrender.plan.features import MAX_RESTARTS, SHARED_MEMORY
from trainrender.plan.plan import Plan


def apply_features(plan: Plan, job: Document) -> None:
    """Apply the features that the job or its runtime asks for. This comes after the framework, and before patches."""
    if feature := plan.feature(SHARED_MEMORY):
        shared_memory.mount(plan, feature)
    if feature := plan.feature(MAX_RESTARTS):
        from trainrender.features.restarts import recipe

        recipe.apply(plan, feature)
    if isinstance(job, Trial):
        from trainrender.features.sweep.variables import set_variables

        set_variables(plan, job.values)


def check_features(plan: Plan, job: Document) -> None:
    """Report a feature that the patched JobSet lacks, or that a patch has undone."""
    if feature := plan.feature(SHARED_MEMORY):
        shared_memory.warn_if_replaced(plan, feature)
    else:
        shared_memory.note_if_missing(plan)
    if feature := plan.feature(MAX_RESTARTS):
        from trainrender.features.restarts import recipe

        recipe.check(plan, feature)
    if isinstance(job, Trial):
        from trainrender.features.sweep.variables import warn_of_replaced_variables

        warn_of_replaced_variables(plan, job.values)
