"""This package is the command line: its flags, its commands and its exit codes."""
