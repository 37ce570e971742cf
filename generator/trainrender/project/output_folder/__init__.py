"""This package keeps a folder of rendered files, to be committed, in step with its sources."""
