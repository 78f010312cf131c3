"""Each way of spending, and some mixtures of them. A path and a seed give one schedule."""

import random
from dataclasses import replace

from .meter import PURPOSES
from .schedule import Kind, Run, Schedule, Step

PLAIN = Kind()
METER = "meter"
ANY = "any"

PATHS = {
    "plain": [PLAIN],
    "tools": [Kind(tools=True)],
    "batches": [Kind(batches=True)],
    "meter": [METER],
    "metered-arm": [Kind(metered=True)],
    "stops": [Kind(stops=True)],
    "budget": [PLAIN, PLAIN, Kind(batches=True)],
    "metered-arm+batches": [Kind(metered=True, batches=True)],
    "tools+batches": [Kind(tools=True, batches=True)],
    "stops+batches": [Kind(stops=True, batches=True)],
    "budget+tools+meter": [Kind(tools=True), METER],
    "budget+stops+batches": [Kind(stops=True, batches=True), PLAIN],
    "budget+any": [ANY, ANY],
}
"""The members of each. Where there are several, they share a budget."""


def schedule_of(path, seed):
    chance = random.Random(f"{path} {seed}")
    kinds = tuple(_kind(given, chance) for given in PATHS[path])
    runs = [_first_run(kind, chance) for kind in kinds]
    is_large = len(kinds) > 1 or kinds[0].stops
    checkpoint_every = chance.choice((None, 3, 8, 20))
    if checkpoint_every and any(kind.stops for kind in kinds):
        checkpoint_every *= 5
    steps = []
    for _ in range(chance.randint(1, 3 if is_large else 5)):
        runs = [_next_run(kind, run, chance) for kind, run in zip(kinds, runs, strict=True)]
        step = Step(
            tuple(runs),
            seconds_before=chance.choice((1, 30, 5000, None)),
            # A step that saves none leaves them all stale.
            checkpoint_every=_sometimes(chance, 0.85, checkpoint_every),
            spoil_rate=chance.choice((0.0, 0.3, 1.0)),
        )
        if len(kinds) > 1:
            step = _under_a_budget(step, kinds, chance)
        steps.append(step)
    return Schedule(kinds, tuple(steps))


def _kind(given, chance):
    if given == ANY and chance.random() < 0.8:
        tools, metered, batches = (chance.random() < 0.5 for _ in range(3))
        return Kind(tools, metered, batches, stops=chance.random() < 0.1)
    if given in (METER, ANY):
        programs = chance.choice((["command"], list(PURPOSES)))
        conversations = []
        for _ in range(chance.randint(1, 4)):
            conversations.append((chance.choice(programs), chance.randrange(12)))
        return Kind(conversations=tuple(conversations))
    return given


def _edits(kind):
    """The values that each part of the experiment may take."""
    edits = {"prompt": (0, 1), "round": (None, None, "monday", "tuesday")}
    if kind.stops:
        # A wave of batches has at least 40 cases.
        cases = (70, 90) if kind.batches else (40, 60)
        return edits | {"cases": cases, "third_arm": (False, True), "panel": (False,) * 3 + (True,)}
    return edits | {
        "cases": (1, 2, 3, 4),
        "repeats": (1, 1, 2),
        "assertion": (0, 1),
        "panel": (False, True),
        "similar": (False, False, True),
    }


def _first_run(kind, chance):
    return Run(**{name: chance.choice(values) for name, values in _edits(kind).items()})


def _next_run(kind, last, chance):
    """Most of the file stays as it was, so that a run has something to resume."""
    edits = {}
    for name, values in _edits(kind).items():
        if chance.random() < 0.3:
            edits[name] = chance.choice(values)
    calm = replace(last.calmed(), **edits, seed=chance.getrandbits(32))
    if chance.random() < 0.15:
        return calm
    scale = 6 if kind.stops else 1
    run = replace(
        calm,
        fault_rate=chance.choice((0.0, 0.3, 0.3, 0.7)),
        crash_after_events=_sometimes(chance, 0.4, chance.randint(0, 60 * scale)),
        # Below zero, a limit has been lowered under what is used.
        calls_left=_sometimes(chance, 0.25, chance.randint(-2, 20 * scale)),
        case_limit_microdollars=chance.choice((None, None, 300, 600, 1500, 3000, 6000)),
    )
    if kind.conversations:
        return _with_programs(run, chance)
    return replace(
        run,
        concurrency=chance.choice((1, 4, 32)),
        no_wait=chance.random() < 0.3,
        microdollars_left=_sometimes(chance, 0.4, chance.randint(-1, 30 * scale) * 1000),
        seconds=_sometimes(chance, 0.2, chance.randint(1, 8 * scale)),
        interrupts=tuple(chance.uniform(0, 4 * scale) for _ in range(chance.choice((0, 0, 1, 2)))),
    )


def _with_programs(run, chance):
    return replace(
        run,
        copies=chance.randint(1, 2),
        replays=chance.random() < 0.75,
        microdollars_left=chance.choice((None, None, 100, 500, 1000, 3000, 6000)),
        hang_up_rate=chance.choice((0.0, 0.3)),
        programs_end_after=_sometimes(chance, 0.4, chance.uniform(0, 3)),
        waits_for_open_calls=chance.random() < 0.5,
    )


def _under_a_budget(step, kinds, chance):
    microdollars = chance.choice((3000, 8000, 20_000, 50_000, 200_000))
    if any(kind.stops for kind in kinds):
        microdollars *= 4
    return replace(step, budget_microdollars=microdollars, settles=chance.random() < 0.5)


def _sometimes(chance, share, value):
    return value if chance.random() < share else None
