"""Plays seeded fault schedules on every path, and checks the six promises after each step.

Usage: uv run tests/benchmarks/schedules.py (--seconds N | --schedules N) [--jobs N]

It goes on after a failure, prints the command that repeats it, and exits with 1 at the end.
"""

import argparse
import gc
import itertools
import multiprocessing
import os
import sys
import tempfile
import time
import traceback
from collections import Counter
from concurrent.futures import FIRST_COMPLETED, ProcessPoolExecutor, wait
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from evalledger.engine.diagnostics import configure_logging
from support import MEMORY_DISK
from support.simulation.paths import PATHS, schedule_of
from support.simulation.world import play

SECONDS_BETWEEN_COUNTS = 60
COLUMNS = ("schedules", "failed", "steps", "calls", "faults", "checkpoints", "CPU seconds")


def options():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    length = parser.add_mutually_exclusive_group(required=True)
    length.add_argument("--seconds", type=float, help="start no schedule after this long")
    length.add_argument("--schedules", type=int, help="how many, over all the paths")
    parser.add_argument("--jobs", type=int, default=1, help="processes (1)")
    parser.add_argument("--first-seed", type=int, default=0, help="later ones count up (0)")
    parser.add_argument("--path", action="append", choices=PATHS, help="only this; may be repeated")
    parser.add_argument("--verbose", action="store_true", help="print what failed in full")
    return parser.parse_args()


def to_play(paths, first_seed):
    """The paths take turns. A schedule with an early stop has 20 times the cases, so is rarer."""
    turns = []
    for path in paths:
        turns += [path] * (1 if "stops" in path else 5)
    return zip(itertools.cycle(turns), itertools.count(first_seed))


def start_worker():
    # Crashes are simulated above LMDB, so waiting for a real disk would prove nothing.
    if os.access(MEMORY_DISK, os.W_OK):
        tempfile.tempdir = MEMORY_DISK
    sys.stderr = open(os.devnull, "w")  # noqa: SIM115 - the runs' own warnings
    configure_logging(verbosity=0, as_json=False)
    gc.freeze()
    gc.set_threshold(20_000)


def play_one(path, seed):
    """Its counts, and the lines of its traceback if it failed."""
    counts = Counter(schedules=1)
    began = time.process_time()
    failure = None
    try:
        world = play(schedule_of(path, seed))
    except Exception:
        counts["failed"] = 1
        failure = traceback.format_exc().splitlines()
    else:
        sales = [sale for member in world.members for sale in member.bill.sales]
        faults = sum(sale.fault is not None for sale in sales)
        counts.update(steps=world.steps_taken, calls=len(sales), faults=faults)
        counts.update(checkpoints=world.checkpoints_loaded)
    counts["CPU seconds"] = time.process_time() - began
    return path, seed, counts, failure


def results(work, jobs):
    spawning = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(jobs, spawning, start_worker) as pool:
        running = set()
        for path, seed in work:
            running.add(pool.submit(play_one, path, seed))
            if len(running) >= 2 * jobs:
                done, running = wait(running, return_when=FIRST_COMPLETED)
                yield from (each.result() for each in done)
        yield from (each.result() for each in running)


def print_counts(by_path, seconds):
    total = sum(by_path.values(), Counter())
    print(f"\n{f'after {seconds:,.0f} s':22}", *(f"{name:>11}" for name in COLUMNS))
    for path, counts in (by_path | {"all": total}).items():
        print(f"{path:22}", *(f"{counts[name]:>11,.0f}" for name in COLUMNS), flush=True)


def print_failure(path, seed, failure, is_verbose):
    if is_verbose:
        print(schedule_of(path, seed), *failure, sep="\n")
    flags = f"--path {path} --first-seed {seed} --schedules 1 --verbose"
    print(f"FAILED {failure[-1]}\n  uv run tests/benchmarks/schedules.py {flags}", flush=True)


def main():
    given = options()
    paths = given.path or list(PATHS)
    began = last_printed = time.monotonic()
    work = itertools.islice(to_play(paths, given.first_seed), given.schedules)
    if given.seconds is not None:
        work = itertools.takewhile(lambda _: time.monotonic() - began < given.seconds, work)
    by_path = {path: Counter() for path in paths}
    for path, seed, counts, failure in results(work, given.jobs):
        by_path[path].update(counts)
        if failure:
            print_failure(path, seed, failure, given.verbose)
        if time.monotonic() - last_printed >= SECONDS_BETWEEN_COUNTS:
            last_printed = time.monotonic()
            print_counts(by_path, last_printed - began)
    print_counts(by_path, time.monotonic() - began)
    return int(any(counts["failed"] for counts in by_path.values()))


if __name__ == "__main__":
    sys.exit(main())
