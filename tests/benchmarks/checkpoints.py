"""Measures queries, the meter's start and a resume on large journals, as ratios from one run.

Usage: uv run tests/benchmarks/checkpoints.py [meter] [experiment] [resume] [--share 0.1]

Every figure is the wall time of a whole process. A large journal is a small real one, whose events
are then repeated through the appender. The two are filled side by side, before anything is timed.
`--share` shrinks the large sizes, for a quick look.
"""

import argparse
import gc
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import count
from pathlib import Path

import lmdb
from measure import EVALLEDGER, job, timed
from msgspec.structs import replace

from evalledger.engine import read_spend
from evalledger.engine.checkpoints.window_keeping import WindowKeeper
from evalledger.engine.paying.appender import Appender, now_ms
from evalledger.journal import events
from evalledger.journal.design import FrozenCase
from evalledger.journal.store import Journal
from evalledger.journal.value import digest

ATTEMPTS = 1_000_000
CASES = 100_000
TRIES = 5
CALLS_A_COMMIT = 8
"""As a program with some tens of calls open makes them."""
CASES_LEFT = 20_000
"""Of an experiment, for its run to go on with while it is asked."""
ASK = """
import http.client, json, os, sys, urllib.parse
url = urllib.parse.urlsplit(os.environ["OPENAI_BASE_URL"])
for number in range(int(sys.argv[1])):
    body = {"model": "gpt-4o-mini", "max_tokens": 600}
    body["messages"] = [{"role": "user", "content": f"Question {number}?"}]
    connection = http.client.HTTPConnection(url.netloc)
    key = {"authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
    connection.request("POST", url.path + "/chat/completions", json.dumps(body), key)
    reply = connection.getresponse()
    assert reply.status == 200, reply.read()
    reply.read()
"""


def compared(what, target, large, small):
    """The two commands take turns, so that noise falls on both."""
    pairs = [(timed(*large)[0], timed(*small)[0]) for _ in range(TRIES)]
    ours, base = map(statistics.median, zip(*pairs, strict=True))
    return (
        f"{what} ({ours:.2f} s / {base:.2f} s; the first {pairs[0][0]:.2f} s)",
        ours / base,
        target,
    )


def queries(when, large, small, commands=(["spend"], ["status"])):
    for name, *flags in commands:
        what = f"{' '.join([name, *flags])}, {when}"
        asked = [[EVALLEDGER, name, folder, *flags] for folder in (large, small)]
        yield compared(what, 1.5, *asked)


def records_of(folder):
    with Journal(folder) as journal:
        return list(journal.records())


def first_of(records, kind):
    return next(record.event for record in records if isinstance(record.event, kind))


def repeat_calls(appender, records, numbers):
    started = first_of(records, events.AttemptStarted)
    completed = first_of(records, events.AttemptCompleted)
    for number in numbers:
        position = appender.state.position + 1
        call = f"{digest(number, length=32)}.{position}"
        appender.append(replace(started, call=call), now_ms())
        appender.append(replace(completed, attempt=position), now_ms())
        appender.state.forget(position)
        if number % CALLS_A_COMMIT == 0:
            appender.commit()


def repeat_cases(appender, records, numbers):
    """The events of the small journal's first case, for each new one."""
    case = first_of(records, events.AttemptStarted).purpose.case
    first = [record for record in records if case_of(record, records) == case]
    for number in numbers:
        moved = {}
        for record in first:
            event = for_case(record.event, number, moved)
            moved[record.position] = appender.append(event, now_ms()).position
        if number % CALLS_A_COMMIT == 0:
            appender.commit()


def case_of(record, records):
    match record.event:
        case events.AttemptStarted(purpose=purpose):
            return purpose.case
        case events.AttemptCompleted(attempt=attempt):
            return case_of(records[attempt - 1], records)
        case events.UnitWritten(unit=unit):
            return unit.case
    return None


def for_case(event, number, moved):
    case = f"c{number}"
    if isinstance(event, events.AttemptStarted):
        call = digest(event.call, number, length=32)
        return replace(event, call=call, purpose=replace(event.purpose, case=case))
    if isinstance(event, events.AttemptCompleted):
        return replace(event, attempt=moved[event.attempt])
    unit = event.unit
    changes = {
        "case": case,
        "content": digest(number),
        "attempts": tuple(map(moved.get, unit.attempts)),
    }
    if votes := getattr(unit, "votes", None):
        changes["votes"] = tuple(
            replace(vote, attempts=tuple(map(moved.get, vote.attempts))) for vote in votes
        )
    return replace(event, unit=replace(unit, **changes))


def write_on(kind, folder, small, size):
    """Fills a journal, says so, and when told goes on at a run's pace until it is killed."""
    # This process is not timed, and would otherwise spend most of its time on these two.
    gc.disable()
    lmdb.open = partial(lmdb.open, sync=False)
    records = records_of(small)
    with Appender(Path(folder), needs_rows=kind == "experiment") as appender:
        revision = appender.state.ledger.revision
        if kind == "experiment":
            revision = freeze_cases(appender, records, int(size) + CASES_LEFT)
            cases = appender.state.revisions.numbered(revision).design.cases
            appender.window_keeper = WindowKeeper(appender.written, appender.state, cases, 32)
        started = first_of(records, events.RunStarted)
        appender.commit(replace(started, run=appender.state.ledger.run + 1, revision=revision))
        repeat = repeat_cases if kind == "experiment" else repeat_calls
        repeat(appender, records, range(int(size)))
        appender.commit()
        os.sync()
        print("full", flush=True)
        input()
        for number in count(int(size)):
            repeat(appender, records, [number])
            time.sleep(0.005)


def freeze_cases(appender, records, size):
    cases = [FrozenCase(f"c{number}", digest(number), {}) for number in range(size)]
    for start in range(0, size, 100):
        appender.commit(events.CasesFrozen(tuple(cases[start : start + 100])))
    frozen = first_of(records, events.RevisionFrozen)
    design = replace(frozen.design, cases=tuple(case.content for case in cases))
    appender.commit(replace(frozen, revision=2, digest="large", design=design))
    return 2


class LargeJournal:
    """A process of its own fills it."""

    def __init__(self, stack, kind, small, folder, size):
        self.small, self.folder, self._size = small, folder, size
        shutil.copytree(small, folder)
        command = [sys.executable, __file__, "--write", kind, folder, small, str(size)]
        writer = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self._writer = stack.enter_context(writer)
        stack.callback(writer.kill)

    def wait_until_full(self):
        assert self._writer.stdout.readline() == b"full\n"
        assert read_spend(self.folder).attempts.total >= self._size

    @contextmanager
    def being_written(self):
        self._writer.stdin.write(b"\n")
        yield
        assert self._writer.poll() is None
        self._writer.kill()
        self._writer.wait()


def metered(journal, calls, *flags):
    meter = [EVALLEDGER, "meter", "--journal", journal, "--limit-usd", "100000", *flags]
    return [*meter, "--", sys.executable, "-c", ASK, str(calls)]


def fill_a_meters(stack, share):
    _, url = stack.enter_context(job(1))
    top = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    os.environ.update(OPENAI_BASE_URL=f"{url}/v1", OPENAI_API_KEY="none")
    small = top / "small/meter"
    timed(*metered(small, 20))
    return LargeJournal(stack, "meter", small, top / "large/meter", int(ATTEMPTS * share))


def meter(filled):
    large, small = filled.folder, filled.small
    with filled.being_written():
        yield from queries("a meter still writing", large, small)
    yield from queries("a killed meter", large, small)
    empty = small.parent.with_name("empty")
    # The first follows a kill, so it checks the whole structure of the file.
    yield compared("the meter and one call", 2, metered(large, 1), metered(empty, 1))
    replaying = [metered(journal, 1, "--replay") for journal in (large, empty)]
    yield compared("the meter and one call, with --replay", 2, *replaying)
    commands = ["spend"], ["status"], ["spend", "--by", "day", "--since", "2026-01"]
    yield from queries("a meter that ended", large, small, commands)
    yield from queries("of a folder", large.parent, small.parent, (["spend"], ["list"]))


def fill_an_experiments(stack, share):
    file, _ = stack.enter_context(job(10))
    small, large = file.with_name("small"), file.with_name("large")
    timed(EVALLEDGER, "run", file, "--journal", small)
    return LargeJournal(stack, "experiment", small, large, int(ATTEMPTS * share) // 2)


def experiment(filled):
    large, small = filled.folder, filled.small
    with filled.being_written():
        yield from queries("a run still writing", large, small)
    yield from queries("a killed run", large, small)


def resume(share):
    with job(10) as (small, _), job(int(CASES * share), answer_bytes=2048) as (file, _):
        timed(EVALLEDGER, "run", small)
        running, _ = timed(EVALLEDGER, "run", file)
        yield from queries("a run that ended", file, small)
        again, megabytes = timed(EVALLEDGER, "run", file, tries=3)
        what = f"resume ({again:.1f} s, {megabytes:.0f} MB) / running it ({running:.0f} s)"
        yield what, again / running, 0.02


def show(rows):
    for what, figure, target in rows:
        print(f"{figure:8.3f}  (at most {target})  {what}", flush=True)


def main(names, share):
    with ExitStack() as stack:
        fills = {meter: fill_a_meters, experiment: fill_an_experiments}
        filled = {each: fills[each](stack, share) for each in fills if each.__name__ in names}
        for journal in filled.values():
            journal.wait_until_full()
        for benchmark, journal in filled.items():
            show(benchmark(journal))
    if "resume" in names:
        show(resume(share))


if __name__ == "__main__":
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*")
    parser.add_argument("--share", type=float, default=1)
    parser.add_argument("--write", nargs=4, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.write:
        write_on(*given.write)
    main(given.names or ["meter", "experiment", "resume"], given.share)
