"""Where a run's time goes: `python -m benchmarks.stages render FILE` prints each stage's share as JSON.

The stack is sampled every millisecond, since cProfile would inflate the many small calls.
"""

import gc
import json
import signal
import sys
from collections import Counter
from types import FrameType

OTHER = "Other"
# By the function that is nearest the top of the stack.
STAGES = {
    "_find_and_load": "Imports",
    "load_sources": "Files and git",
    "work_out": "Files and git",
    "read": "Reading YAML",
    "normalize": "Schema pass",
    "normalize_leniently": "Schema pass",
    "plan": "Runtime, overrides and framework",
    "finish_jobset": "Defaults and admission",
    "run_checks": "Defaults and admission",
    "spend": "Defaults and admission",
    "pair": "Keys",
    "_make": "Templates",
    "hostfile": "Templates",
    "match_jobs": "The lock's digests",
    "_if_current": "The lock's digests",
    "fingerprints": "The lock's digests",
    "write_stream": "Writing YAML",
    "render_all": OTHER,
}


def stage(frame: FrameType | None) -> str:
    while frame and frame.f_code.co_name not in STAGES:
        frame = frame.f_back
    return STAGES[frame.f_code.co_name] if frame else OTHER


def main(arguments: list[str]) -> None:
    samples: Counter[str] = Counter()
    signal.signal(signal.SIGALRM, lambda _, frame: samples.update([stage(frame)]))
    signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)

    from trainrender.cli import main as command

    gc.disable()  # as the command does
    code = command.main(arguments)
    signal.setitimer(signal.ITIMER_REAL, 0)
    print(json.dumps({name: count / samples.total() for name, count in samples.items()}), file=sys.stderr)
    sys.exit(code)


if __name__ == "__main__":
    main(sys.argv[1:])
