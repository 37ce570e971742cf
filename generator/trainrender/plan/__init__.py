"""This package holds the JobSet in the making, its replicated jobs, and where each field came from."""
