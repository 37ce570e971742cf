"""This package runs a job on this machine. It executes what the job says, so only `trainrender run` may import it.

`rendering.py` renders the job at a small size. `processes.py` works out its processes, and touches nothing.
`supervisor.py` starts and stops them.
"""
