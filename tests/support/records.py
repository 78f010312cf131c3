"""Journals made by hand, an event at a time, with no store and no server.

Digests are readable stand-ins, and each differs from the name that it is made from, so that code
which mixes up a name and a digest fails.
"""

from decimal import Decimal
from typing import get_args

from evalledger.journal import events
from evalledger.journal.calibration import (
    Calibration,
    Expectation,
    FrozenCandidate,
    FrozenLabel,
    Selection,
)
from evalledger.journal.design import (
    Design,
    FrozenArm,
    FrozenAssertion,
    FrozenCase,
    FrozenEndpoint,
    FrozenGrader,
    FrozenPanel,
    FrozenSeat,
)
from evalledger.journal.limits import Limit
from evalledger.journal.units import Answer, Cause, Grade, Pair, Reading, Vote
from evalledger.projections.folds.state import State
from evalledger.projections.folds.texts import Texts

CENT = 10**10
"""In picodollars."""
NEW_YEAR = 1_767_225_600_000
"""2026-01-01T00:00:00Z, when every journal here is created."""
JOURNAL_ID = "j0"


def cents(number):
    """As the dollars that a view gives."""
    return Decimal(number) / 100


def usd_limit(in_cents, scope=""):
    return Limit(scope, "usd", in_cents * CENT)


def content_of(case):
    return f"content-of-{case}"


def spec_of(*names):
    return ".".join(f"spec-of-{name}" for name in names)


def digest_of(model):
    return f"digest-of-{model}"


def endpoint(model, **fields):
    defaults = {
        "provider": "openai",
        "wire": "openai-chat",
        "name": f"{model}-1",
        "identity": f"identity-of-{model}",
    }
    return FrozenEndpoint(model=model, **defaults | fields)


def endpoints(*frozen):
    return {digest_of(each.model): each for each in frozen}


ENDPOINTS = endpoints(endpoint("small"), endpoint("large"))


def arm(name, **fields):
    return FrozenArm(name, spec_of(name), **fields)


def check(name):
    return FrozenGrader(name, spec_of(name))


def rubric(name, assertions=("right",), judges=("large",), wording="v1"):
    """Its fingerprint with one judge is such as "v1/large"."""
    return FrozenGrader(
        name,
        spec_of(name),
        assertions=tuple(FrozenAssertion(each, weight=1, threshold=0.5) for each in assertions),
        judges=tuple(judges),
        fingerprint=f"{wording}/{'+'.join(judges)}",
        judge_fingerprints=tuple(f"{wording}/{judge}" for judge in judges),
    )


def panel(*models):
    seats = tuple(FrozenSeat(model) for model in models)
    return FrozenPanel(spec_of("panel"), seats, fingerprint=f"panel/{'+'.join(models)}")


def experiment(cases="ab", **fields):
    """By default the arms "old", which is the baseline, and "new", under the check "exact"."""
    defaults = {
        "repeats": 1,
        "arms": (arm("old"), arm("new")),
        "graders": (check("exact"),),
        "baseline": "old",
        "judged_fields": (),
    }
    return Design(cases=tuple(map(content_of, cases)), **defaults | fields)


def label(name, passed=None, score=None, split="validation", **fields):
    return FrozenLabel(name, content_of(name), split, Expectation(passed, score), **fields)


def candidate(name, profiles=("large",), assertions=("right",), wording=None):
    """A profile is named after its judge."""
    wording = wording or name
    graders = {
        profile: {"": rubric(f"{name}-on-{profile}", assertions, [profile], wording)}
        for profile in profiles
    }
    return FrozenCandidate(name, content_of(wording), rubric_bytes=100, graders=graders)


def calibration(labels, *candidates, **fields):
    candidates = candidates or (candidate("first"),)
    defaults = {"profiles": tuple(candidates[0].graders), "repeats": 1, "score_tolerance": 0.1}
    return Calibration(labels=tuple(labels), candidates=candidates, **defaults | fields)


def vote(assertion, said, judge=0, attempts=()):
    """`said` is a score, or the cause of there being none."""
    if isinstance(said, str):
        return Vote(assertion, judge, cause=said, attempts=tuple(attempts))
    return Vote(assertion, judge, score=said, attempts=tuple(attempts))


class Records(list):
    """A journal's records, and the state that they fold to. Money is given in cents.

    A method that writes an event returns the event's position, which is also what an attempt is
    known by. The clock moves only in `wait`.
    """

    def __init__(self):
        super().__init__()
        self.state = State()
        self.now = NEW_YEAR
        self._revisions = 0
        self._runs = 0
        self.add(events.JournalCreated(events.FORMAT, JOURNAL_ID, "trial"))

    @classmethod
    def running(cls, design=None, limits=(), frozen=ENDPOINTS, split=None):
        """A journal whose first run has just started."""
        records = cls()
        records.freeze(design, frozen)
        if limits:
            records.set_limits(*limits)
        records.start_run(split)
        return records

    def add(self, event):
        position = len(self) + 1
        record = events.Record(f"hash-{position}", position, self.now, event)
        self.append(record)
        self.state.apply(record)
        return position

    def read(self, position):
        return self[position - 1]

    @property
    def texts(self):
        return Texts(self.state, self.read)

    def entry(self, attempt):
        return self.state.ledger.entries[attempt]

    def wait(self, ms):
        self.now += ms

    def freeze(self, design=None, frozen=ENDPOINTS):
        if isinstance(design, Design):
            self.freeze_cases(each.removeprefix(content_of("")) for each in design.cases)
        elif isinstance(design, Calibration):
            self.freeze_cases(each.id for each in design.labels)
        self._revisions += 1
        number = self._revisions
        return self.add(events.RevisionFrozen(number, f"revision-{number}", design, frozen, {}))

    def freeze_cases(self, ids):
        cases = [FrozenCase(id, content_of(id), {"answer": f"field of {id}"}) for id in ids]
        return self.add(events.CasesFrozen(tuple(cases)))

    def set_limits(self, *limits, warn_only=False):
        return self.add(events.LimitsChanged(limits, warn_only))

    def start_run(self, split=None, tags=(), revision=None):
        """A run with a split is a calibration's."""
        self._runs += 1
        selection = Selection(split, tuple(tags)) if split else None
        revision = revision or self._revisions
        return self.add(events.RunStarted(self._runs, revision, selection, events.EDITION))

    def pause(self, reason="The limit was reached."):
        return self.add(events.RunPaused("limit", reason))

    def finish(self):
        return self.add(events.RunFinished())

    def start(self, hold=10, *, hold_tokens=1000, call=None, model="small", role="arm", **purpose):
        """With no `call`, it is the first attempt at a new one."""
        if role != "program":
            purpose = {"case": "a", "repeat": 0, "arm": "old"} | purpose
        event = events.AttemptStarted(
            call=call or f"call-{len(self) + 1}",
            purpose=events.Purpose(role, **purpose),
            endpoint=digest_of(model),
            hold=_picodollars(hold),
            hold_tokens=hold_tokens,
            request=f"request {len(self) + 1}",
        )
        return self.add(event)

    def settle(self, attempt, cost=3, **fields):
        fields = {"reply": events.Reply(f"reply to {attempt}")} | fields
        return self._complete(attempt, "settled", cost=_picodollars(cost), **fields)

    def void(self, attempt):
        return self._complete(attempt, "void", failure=events.Failure("throttled", "Slow down."))

    def lose(self, attempt):
        """Its reply never comes, so its cost is unknown."""
        return self._complete(attempt, "unknown", failure=events.Failure("server", "Timed out."))

    def abandon(self, attempt):
        return self.add(events.AttemptAbandoned(attempt))

    def reconcile(self, attempt, cost, usage=None):
        return self.add(events.Reconciled(attempt, _picodollars(cost), "export.csv", usage))

    def pay(self, cost=3, *, usage=None, ms=0, served_model=None, credits=None, **start):
        """An attempt that settles at once. With no cost, its model is unpriced."""
        attempt = self.start(**{"hold": None if cost is None else 10} | start)
        self.settle(attempt, cost, usage=usage, ms=ms, served_model=served_model, credits=credits)
        return attempt

    def _complete(self, attempt, outcome, ms=0, **fields):
        return self.add(events.AttemptCompleted(attempt, outcome, ms, events.Exchange(), **fields))

    def answer(self, arm, case, repeat=0, value="42", detail="", **fields):
        fields = {"digest": f"digest-of-{value}"} | fields
        unit = Answer(**_filed(spec_of(arm), case, repeat), arm=arm, **fields)
        return self.add(events.UnitWritten(unit, value, detail))

    def grade(self, arm, case, passed=None, *, grader="exact", repeat=0, detail="", **fields):
        """The reason for each vote is such as "why right"."""
        place = _filed(spec_of(arm, grader), case, repeat)
        unit = Grade(**place, arm=arm, grader=grader, passed=passed, **fields)
        return self.add(events.UnitWritten(unit, detail=detail, reasons=_reasons(unit)))

    def grade_label(self, name, said, *, by="first", on="large", repeat=0, attempts=()):
        """`said` is for the assertion "right", or is a dict by assertion. See `vote`."""
        if not isinstance(said, dict):
            said = {"right": said}
        first, *others = said
        votes = [vote(first, said[first], attempts=attempts)]
        votes += [vote(assertion, said[assertion]) for assertion in others]
        unit = Grade(**_filed(spec_of(f"{by}-on-{on}"), name, repeat), votes=tuple(votes))
        return self.add(events.UnitWritten(unit, reasons=_reasons(unit)))

    def pair(self, case, *winners, arm="new", repeat=0):
        """For each seat, its winner or cause with the baseline shown first, and then the arm."""
        readings = []
        for seat, (plain, swapped) in enumerate(winners):
            readings += [_reading(seat, False, plain), _reading(seat, True, swapped)]
        place = _filed(spec_of("old", arm, "panel"), case, repeat)
        reasons = tuple(f"why {number}" for number in range(len(readings)))
        return self.add(
            events.UnitWritten(Pair(**place, readings=tuple(readings)), reasons=reasons)
        )

    def recheck(self, arm, case, passed, **fields):
        """By default it is on the answer that `answer` writes by default, under "exact"."""
        defaults = {
            "grader": "exact",
            "repeat": 0,
            "answer": "digest-of-42",
            "content": content_of(case),
            "grader_spec": spec_of("exact"),
            "reason": "I read it.",
        }
        return self.add(events.Rechecked(arm=arm, case=case, passed=passed, **defaults | fields))


def program_journal():
    """A finished run of no experiment: 3 cents settled, 7 unknown, and one attempt void."""
    records = Records.running(design=None, limits=[usd_limit(100)])
    records.pay(3, role="program")
    records.lose(records.start(7, role="program"))
    records.void(records.start(role="program"))
    records.finish()
    return records


def _picodollars(in_cents):
    return None if in_cents is None else in_cents * CENT


def _filed(spec, case, repeat):
    return {"spec": spec, "content": content_of(case), "case": case, "repeat": repeat}


def _reading(seat, swapped, said):
    if said in get_args(Cause):
        return Reading(seat, swapped, cause=said)
    return Reading(seat, swapped, winner=said)


def _reasons(grade):
    return tuple(f"why {each.assertion}" for each in grade.votes)
