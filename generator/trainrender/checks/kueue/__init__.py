"""This package checks a job for what Kueue 0.19 would refuse, never admit, or set against it."""
