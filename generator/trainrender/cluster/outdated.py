"""Tell whether the cluster has another version of a JobSet than the output folder."""

from trainrender.documents import LOCK, Document, Object, dig


def is_outdated(wanted: Document, live: Object) -> bool:
    """Compare the folder's JobSet with the cluster's of the same name."""
    return bool(wanted.annotations.get(LOCK) != dig(live, "metadata", "annotations", LOCK))
