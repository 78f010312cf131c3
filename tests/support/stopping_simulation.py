"""The simulation, with a comparison that may stop early. Every grade is fixed beforehand."""

import random
from hashlib import sha256

import msgspec

from evalledger.engine.experiment.settings import Settings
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
        self.reached_the_end = set()
        """The arms that a finished run took through all its cases, by their prompts."""

    def run(self, step, **model_keys):
        report = super().run(step, **model_keys)
        if self.disk.crashed:
            return report  # It may be that of the step before.
        words = {"b": f"b{step.prompt}", "c": "c"}
        is_clean = report.state == "complete" and not any(row.ungraded for row in report.scores)
        for row in report.comparisons:
            if not row.decision:
                continue
            word = words[row.arm]
            if is_clean and (row.stopped_at or word not in self.reached_the_end):
                look = Look(len(report.arms) - 1, row.widened.growth if row.widened else 1)
                expected = _first_stop(word, step.cases, look)
                assert row.stopped_at == expected, "the stop is where an undisturbed run has it"
            if report.state == "complete" and not row.stopped_at:
                self.reached_the_end.add(word)
        return report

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


def _first_stop(word, cases, look):
    ids = [f"c{number}" for number in range(cases)]
    ids.sort(key=lambda case: sha256(f"0:{case}".encode()).digest())
    differences = [is_good(word, case) - is_good("a", case) for case in ids]
    for seen in looks_among(cases):
        if forecast(Sums.of(differences[:seen]), seen / cases, cases - 1, look).settled(0):
            return seen
    return None
