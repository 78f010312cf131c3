"""What a shared budget adds to the time of a call, against a stand-in that answers at once.

uv run python tests/benchmarks/shared_budget.py
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from evalledger.journal import Journal
from evalledger.journal.events import AllowanceChanged, AttemptCompleted, AttemptStarted
from support.project import COMMAND, Project
from support.server import Server

CASES = 1000
ROUNDS = 7
# The calls cost $0.40, so a run takes about one grant for each 1% of this that it spends.
BUDGET = "budget: {usd: 5}"


def measure(server, limits):
    """Milliseconds per call, and the number of grants."""
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder), server).setup(CASES, limits=limits, concurrency=8)
        project.write("team.yaml", BUDGET)
        environment = {"PATH": os.environ["PATH"]}
        subprocess.run(
            [*COMMAND, "run", project.file, "--yes"],
            env=environment,
            capture_output=True,
            check=True,
        )
        with Journal(project.journal) as journal:
            records = list(journal.records())
    times = [each.at for each in records if type(each.event) in (AttemptStarted, AttemptCompleted)]
    grants = [each for each in records if type(each.event) is AllowanceChanged]
    return (times[-1] - times[0]) / (2 * CASES), sum(bool(each.event.granted_at) for each in grants)


def main():
    server = Server()
    ratios = []
    for _ in range(ROUNDS):
        own, _ = measure(server, {"usd": 500})
        shared, grants = measure(server, {"shared": "team.yaml"})
        ratios.append(shared / own)
        print(json.dumps({"own_ms": own, "shared_ms": shared, "grants": grants}))
    server.close()
    print(f"median ratio {statistics.median(ratios):.2f}, {min(ratios):.2f} to {max(ratios):.2f}")


if __name__ == "__main__":
    main()
