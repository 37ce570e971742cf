"""This package warns of jobs that the cluster takes, and that then fail, hang or wait for ever.

Teams run with --strict, so every check stays silent when in doubt.
"""
