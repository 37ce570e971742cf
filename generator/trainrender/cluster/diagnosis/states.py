"""Name the states that a job can be in."""

NOT_APPLIED = "not-applied"
QUEUED = "queued"
SUSPENDED = "suspended"
PENDING = "pending"
RUNNING = "running"
SUCCEEDED = "succeeded"
FAILED = "failed"

STATES = (FAILED, PENDING, SUSPENDED, QUEUED, NOT_APPLIED, RUNNING, SUCCEEDED)  # those that need attention are first
