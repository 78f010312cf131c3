"""Says where evalledger's CPU time goes in the job of `side_by_side.py`.

Usage: uv run tests/benchmarks/cpu_shares.py

A timer on the process's CPU time samples the main thread's stack, in five runs of the real command.
A sample belongs to the first of `PARTS` that is anywhere on its stack. Time that other threads use,
as in writing to disk, is counted with whatever the main thread is doing then.
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from side_by_side import billing_server, variables_for, write_job

RUNS = 5
PARTS = {
    "Imports": ["<frozen importlib"],
    "Loading and planning": ["runner/session.py:__init__", "experiment/load.py"],
    "Folding events into totals, and hashing them": [
        "journal/chain.py",
        "paying/appender.py:append",
    ],
    "HTTP and sockets": ["endpoints/transport/", "selector_events.py", "selectors.py"],
    "Reading replies and verdicts": [
        "providers/completion.py",
        "models/other_prices.py",
        "judge_prompt.py:read",
        ":scrub_exchange",
    ],
    "Limits, holds and the rest of paying for a call": ["engine/paying/"],
}
THE_REST = "Building requests, arms, graders, the event loop and the report"
# It imports next to nothing before the timer starts, so that the product's imports are all seen.
SAMPLED = """
import signal
stacks = []
def sample(_, frame):
    stack = []
    while frame:
        stack.append(f"{frame.f_code.co_filename}:{frame.f_code.co_name}")
        frame = frame.f_back
    stacks.append(stack)
signal.signal(signal.SIGPROF, sample)
signal.setitimer(signal.ITIMER_PROF, 0.001, 0.001)
try:
    from evalledger.cli import main
    main()
finally:
    signal.setitimer(signal.ITIMER_PROF, 0)
    import json
    with open("stacks.json", "w") as file:
        json.dump(stacks, file)
"""


def stacks_of_a_run():
    with billing_server(latency=0) as url, tempfile.TemporaryDirectory() as folder:
        _, *arguments = write_job("evalledger", Path(folder), cases=1000, concurrency=32, url=url)
        command = [sys.executable, "-c", SAMPLED, *arguments]
        variables = variables_for(folder, url)
        subprocess.run(command, cwd=folder, env=variables, capture_output=True, check=True)
        return json.loads(Path(folder, "stacks.json").read_text())


def part_of(stack):
    frames = " ".join(stack)
    for part, places in PARTS.items():
        if any(place in frames for place in places):
            return part
    return THE_REST


if __name__ == "__main__":
    samples = Counter()
    for _ in range(RUNS):
        samples.update(map(part_of, stacks_of_a_run()))
    for part, count in samples.most_common():
        print(f"{count / samples.total():4.0%}  {part}")
    print(f"of {samples.total():,} samples")
    if unseen := PARTS.keys() - samples.keys():
        sys.exit(f"No sample fell in {sorted(unseen)}. Has their code moved?")
