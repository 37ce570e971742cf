"""This package judges what a change does to what is deployed. docs/platform/diff.md has the rules.

`sides` reads what is deployed before and after, `verdicts` compares that, and `rules` and `consequences` object to it.
"""
