"""This package keeps a job's outputs as they are until its own source changes. docs/platform/lock.md has the rules."""
