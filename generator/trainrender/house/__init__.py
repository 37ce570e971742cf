"""This package applies a team's own policy: its patch templates, its templated runtimes and its rules."""
