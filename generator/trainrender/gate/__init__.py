"""This package judges what a change does to what is deployed. docs/platform/diff.md has the rules.

`judgement` has the flow. `before` and `after` read what is deployed, `verdicts` compares that, `rules` and
`consequences` object to it, and `failures` says what fails the change.
"""
