import sys

from trainrender.cli.main import run

run(sys.exit)  # so that profilers and coverage can report
