"""Read how the jobs of an output folder are doing in a cluster, for `status`, `logs` and `retire`.

Nothing here writes to a cluster or reads a Secret, and rendering imports none of it.
"""
