import math
import random

import pytest
from msgspec.structs import replace
from pytest import approx

from evalledger.journal.design import DecisionRule, FrozenAssertion
from evalledger.projections.comparison.asked_before import earlier_endings
from evalledger.projections.comparison.asked_before.earlier_endings import Widening
from evalledger.projections.folds.state import replay
from evalledger.projections.views.report import report
from support.records import Records, arm, check, experiment, panel

RULE = DecisionRule("exact")


class Study(Records):
    """Cases are numbered. The baseline fails them all, and so does each arm unless it `wins`."""

    def __init__(self):
        super().__init__()
        self._done = set()

    def begin(self, cases, wins=(), errors=(), **design):
        """Like the engine, it works only on what is missing or ended in an error."""
        design = experiment([str(case) for case in range(cases)], **{"decide": RULE} | design)
        self.freeze(design)
        self.start_run()
        for name in [each.name for each in design.arms]:
            for case in range(cases):
                for repeat in range(design.repeats):
                    if (name, case, repeat) in self._done:
                        continue
                    if name == "new" and case in errors:
                        self.answer(name, str(case), repeat, cause="error", retry=True)
                        continue
                    self._done.add((name, case, repeat))
                    self.answer(name, str(case), repeat, ms=10 if name == "old" else 30)
                    self.grade(name, str(case), name != "old" and case in wins, repeat=repeat)
        return self

    def run(self, cases, **options):
        self.begin(cases, **options).finish()
        return self

    @property
    def row(self):
        rows = report(self.state, self.read).comparisons
        return next(row for row in rows if row.decision)


def test_an_interval_is_widened_from_the_first_inconclusive_ending():
    from scipy import stats

    study = Study().run(30).run(45).run(60, wins=range(50, 56))
    row = study.row
    assert row.widened == Widening(run=1, units_then=30, units=60)
    alpha = 2 * stats.norm.sf(math.sqrt(6.25 + math.log(2)))
    centre = 6 / 62
    error = math.sqrt(8 - 62 * centre**2) / 62
    assert row.confidence == approx(1 - alpha)
    assert row.interval == approx(stats.t.interval(1 - alpha, 59, centre, error))
    assert (row.decision, Study().run(60, wins=range(6)).row.decision) == ("inconclusive", "pass")


def test_the_pivots_are_those_of_the_widened_interval():
    study = Study().run(30).run(60, wins=range(50, 59))
    found = report(study.state, study.read)
    assert found.decision == "pass" and found.pivotal
    first_look = Study().run(60, wins=range(50, 59))
    assert report(first_look.state, first_look.read).pivotal == []


def test_a_run_that_is_under_way_already_has_the_wider_interval():
    assert Study().run(30).begin(40).row.widened == Widening(1, 30, 40)


@pytest.mark.parametrize("sizes", [[29, 60], [30, 30], [60, 40], [60, 30, 45], [60]])
def test_nothing_changes_without_growth_from_an_ending_on_thirty_units(sizes):
    study = Study()
    for cases in sizes:
        study.run(cases)
    assert (study.row.widened, study.row.confidence) == (None, 0.95)


def test_endings_that_were_small_or_settled_are_passed_over():
    study = Study().run(10, wins=range(6)).run(30).run(30)
    assert study.row.decision == "pass"
    strict = (arm("old"), arm("new"), arm("b"), arm("c"), arm("d"))
    assert study.run(35, arms=strict).row.decision == "inconclusive"
    assert study.run(50).row.widened == Widening(4, 35, 50)


def test_a_run_that_paused_or_crashed_is_no_ending():
    study = Study().begin(30).begin(35)
    study.pause()
    assert study.run(60).row.widened is None


@pytest.mark.parametrize(
    "before",
    [
        {"decide": None},
        {"decide": DecisionRule("other"), "graders": (check("exact"), check("other"))},
        {"arms": (arm("old"), replace(arm("new"), spec="before an edit"))},
        {"arms": (replace(arm("old"), spec="before an edit"), arm("new"))},
        {"graders": (replace(check("exact"), spec="before an edit"),)},
        {"graders": (replace(check("exact"), assertions=(FrozenAssertion("a", 1, 0.9),)),)},
        {"arms": (arm("old"), arm("new"), arm("third")), "baseline": "third"},
    ],
)
def test_an_ending_of_another_comparison_does_not_count(before):
    assert Study().run(30, **before).run(60).row.widened is None


@pytest.mark.parametrize(
    "before",
    [
        {"decide": DecisionRule("exact", margin=0.01)},
        {"arms": (arm("old"), arm("new"), arm("third"))},
        {"baseline": "new"},
        {"repeats": 2},
    ],
)
def test_other_edits_do_not_make_a_look_unseen(before):
    assert Study().run(30, **before).run(60).row.widened == Widening(1, 30, 60)


def test_an_ending_is_decided_by_its_own_margin_and_guards():
    assert Study().run(30, decide=DecisionRule("exact", 0.2)).run(60).row.widened is None
    too_slow = DecisionRule("exact", max_time_ratio=2)
    assert Study().run(30, decide=too_slow).run(60).row.widened is None


def test_trying_errors_again_is_not_adding_cases():
    assert Study().run(40, errors=range(3)).run(40).row.widened is None


def test_an_ending_stays_as_it_was_when_its_errors_are_later_graded():
    study = Study().run(40, errors=range(10)).run(40, wins=range(10))
    assert study.row.decision == "pass"
    assert study.run(50).row.widened == Widening(1, 40, 50)


def test_a_ruling_counts_only_for_the_endings_after_it():
    study = Study().run(30, wins=range(6))
    for case in "012":
        study.recheck("new", case, passed=False)
    assert study.row.decision == "inconclusive"
    assert study.run(40).row.widened is None
    assert study.run(50).row.widened == Widening(2, 40, 50)


def test_units_are_clusters_and_leave_out_skipped_cases():
    def in_pairs(cases):
        return tuple(str(case // 2) for case in range(cases))

    assert Study().run(58, clusters=in_pairs(58)).run(80, clusters=in_pairs(80)).row.widened is None
    study = Study().run(60, clusters=in_pairs(60))
    assert study.run(90, clusters=in_pairs(60) + in_pairs(30)).row.widened is None
    assert study.run(90, clusters=in_pairs(90)).row.widened == Widening(1, 30, 45)

    skipping = (arm("old", skipped=("0", "1")), arm("new", skipped=("1", "2")))
    assert Study().run(40, arms=skipping).run(40).row.widened == Widening(1, 37, 40)


def test_the_panels_comparison_is_widened_too():
    study = Study()
    for cases in (30, 40):
        study.begin(cases, panel=panel("large"), decide=DecisionRule("panel"))
        for case in range(cases):
            study.pair(str(case), ("tie", "tie"))
        study.finish()
    assert (study.row.grader, study.row.widened) == ("panel", Widening(1, 30, 40))


def test_each_case_is_paired_once_however_many_runs_there_were(monkeypatch):
    study = Study()
    for cases in range(30, 41):
        study.run(cases, wins=range(cases))
    paired = []
    pairing_in = earlier_endings.deciding_pairing

    def counting(table, arm):
        paired.extend(table.design.cases)
        return pairing_in(table, arm)

    monkeypatch.setattr(earlier_endings, "deciding_pairing", counting)
    assert study.row.widened is None
    assert len(paired) == 39


@pytest.mark.parametrize("seed", range(8))
def test_the_first_ending_is_the_one_that_a_replay_up_to_each_finds(seed):
    chance = random.Random(seed)
    study = Study()
    endings = []
    for run, cases in enumerate(range(34, 50, 3), 1):
        wins = range(6) if run == 1 else ()
        rule = DecisionRule("exact", chance.choice([0, 0.02]))
        study.run(cases, wins=wins, errors=chance.sample(range(6, cases), 2), decide=rule)
        if report(replay(study), study.read).decision == "inconclusive":
            endings.append(Widening(run, cases, 60))
        study.recheck("new", str(chance.randrange(8)), passed=chance.random() < 0.5)
    assert study.run(60).row.widened == next(iter(endings), None)


@pytest.mark.parametrize(
    "edit",
    [
        {"decide": RULE},
        {"baseline": "new"},
        {"clusters": ("one",) * 10 + tuple(map(str, range(30)))},
        {"arms": (arm("old"), arm("new", skipped=("0", "1", "2")))},
    ],
)
def test_a_run_that_only_edits_how_the_same_grades_count_is_an_ending_too(edit):
    margin = {"decide": DecisionRule("exact", margin=0.06)}
    study = Study().run(40, wins=range(3), **margin)
    assert study.row.decision == "pass"
    # Skipping the three wins leaves 37 equal cases, which are 7 points either side.
    assert study.run(40, **margin | edit).row.decision == "inconclusive"
    assert study.run(50).row.widened.run == 2
