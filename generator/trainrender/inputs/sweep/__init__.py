"""This package turns a job with `trainrender/sweep` into its trials. docs/jobs/sweeps.md has the rules."""
