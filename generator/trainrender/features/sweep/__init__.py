"""This package turns a job with `trainrender/sweep` into its trials. docs/sweeps.md has the rules."""
