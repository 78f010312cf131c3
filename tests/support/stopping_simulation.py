"""The simulation, with a comparison that may stop early. Every grade is fixed beforehand."""

import random
from collections import defaultdict
from hashlib import sha256

import msgspec

from evalledger.engine.experiment.settings import Settings
from evalledger.journal import Journal
from evalledger.projections import replay
from evalledger.projections.stats.intervals import Sums
from evalledger.projections.stats.looks import Look
from evalledger.projections.stats.stopping import forecast, looks_among
from support.batch_simulation import BatchWorld
from support.simulation import World

RATES = {"a": 0.3, "b0": 0.9, "b1": 0.35, "c": 0.0}
"""By the first word of an arm's prompt."""


def is_good(word, case):
    return random.Random(f"{word} {case}").random() < RATES[word]


class StoppingWorld(World):
    def __init__(self, folder):
        super().__init__(folder)
        self.asked = defaultdict(set)
        """The cases that each arm has been asked, by its prompt."""
        self.position = 0

    def run(self, step, **model_keys):
        report = super().run(step, **model_keys)
        words = {"a": "a", "b": f"b{step.prompt}", "c": "c"}
        asked_now = self._newly_asked()
        # After a crash, the report may be that of the step before.
        for row in () if self.disk.crashed else report.comparisons:
            if row.decision:
                self._check_stop(report, row, words[row.arm], asked_now[row.arm])
        for arm, word in words.items():
            self.asked[word] |= asked_now[arm]
        return report

    def _check_stop(self, report, row, word, asked_now):
        order = _order(self.step.cases)
        is_clean = report.state == "complete" and not any(each.ungraded for each in report.scores)
        may_finish = len(self.asked[word].intersection(order)) >= 0.9 * len(order)
        if is_clean and (row.stopped_at or not may_finish):
            look = Look(len(report.arms) - 1, row.widened.growth if row.widened else 1)
            expected = _first_stop(word, len(order), look)
            assert row.stopped_at == expected, "the stop is where an undisturbed run has it"
        if row.stopped_at:
            too_far = order[self._most_cases(row.stopped_at) :]
            assert asked_now.isdisjoint(too_far), "little is bought beyond the stop"

    def _most_cases(self, stopped_at):
        later_looks = [look for look in looks_among(self.step.cases) if look > stopped_at]
        return min([stopped_at + self.step.concurrency, *later_looks])

    def _newly_asked(self):
        with Journal(self.journal) as journal:
            state = replay(journal.records())
        asked = defaultdict(set)
        for attempt, entry in state.ledger.entries.items():
            if attempt > self.position:
                asked[entry.purpose.arm].add(entry.purpose.case)
        self.position = state.position
        return asked

    def _settings(self, step, **model_keys):
        settings = msgspec.to_builtins(super()._settings(step, **model_keys))
        settings["graders"] = {"g": {"contains": ["GOOD"]}}
        settings["decide"] = {"grader": "g", "stop_early": True}
        if step.assertion:
            settings["arms"]["c"] = {"model": "arm", "prompt": "c {{ id }}"}
        return msgspec.convert(settings, Settings)

    def _quality(self, request):
        return "GOOD" if is_good(*request["messages"][-1]["content"].split()) else "POOR"


class StoppingBatchWorld(StoppingWorld, BatchWorld):
    """The arms' calls go in waves of batches."""

    def _most_cases(self, stopped_at):
        """On files as small as these, only the first wave ends before the last case."""
        first_wave = min(look for look in looks_among(self.step.cases) if look >= 40)
        return first_wave if stopped_at <= first_wave else self.step.cases


def _order(cases):
    ids = [f"c{number}" for number in range(cases)]
    return sorted(ids, key=lambda case: sha256(f"0:{case}".encode()).digest())


def _first_stop(word, cases, look):
    ids = _order(cases)
    differences = [is_good(word, case) - is_good("a", case) for case in ids]
    for seen in looks_among(cases):
        if forecast(Sums.of(differences[:seen]), seen / cases, cases - 1, look).settled(0):
            return seen
    return None
