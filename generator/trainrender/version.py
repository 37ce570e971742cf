"""The version is a constant, because importlib.metadata is slow to import."""

__version__ = "0.3.0"
