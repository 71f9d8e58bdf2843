"""Kill `add`, `run` and `compact` at random moments, and check that no row is lost or doubled.

python -m benchmarks.kills --kills 100
"""

import argparse
import tempfile
from pathlib import Path

from tests.support.kills import run_kill_trials

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    with tempfile.TemporaryDirectory() as scratch:
        counts = run_kill_trials(Path(scratch), parser.parse_args().kills)
    print(f"{counts.total()} kills {dict(counts)}: no row lost or doubled; equal to a fresh build")
