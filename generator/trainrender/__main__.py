"""Run the command as `python -m trainrender`."""

from trainrender.cli.main import run

run()
