"""This package has the steps that the frameworks are built from. The legacy kinds use them too."""
