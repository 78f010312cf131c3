"""Checks that each vote and each reading of a pair is what its judge's saved reply says.

A unit of an earlier edition was read by rules that have since been corrected, and those are not
kept. It passes if its verdict is at least one that stands in the reply, or if it has none and the
reply is not a plain one. The next run reads it again.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from ....journal.calibration import Calibration
from ....journal.design import Design, Parsing
from ....journal.events import EDITION, Reply
from ....journal.units import Answer, Grade, Pair, Reading, Vote
from ....projections.folds.state import State
from ....projections.folds.texts import Texts, as_text
from ....projections.folds.units import parts_of
from ....projections.grades.own_checks import judged, own_checks_result, votes_on
from ....projections.grades.rubrics import GradeResult
from ...providers.earlier_replies import read_again
from ...providers.reported import answer_in
from ...work.grading import json_verdicts, text_verdicts
from ...work.grading.patterns import Matcher, PatternError
from ...work.grading.verdicts import Verdict, VerdictKind, read_verdict, verdict_of
from ...work.reasoning import without_reasoning


class VerdictAuditor:
    """Reads the state as it stood just before the unit that it is asked about."""

    def __init__(self, state: State, texts: Texts) -> None:
        self._state = state
        self._texts = texts
        self._parsings: dict[str, Parsing] = {}
        """By the spec of a grader or a panel, from every revision so far."""
        self._matcher = Matcher()

    def learn(self, design: Design | Calibration | None) -> None:
        """How the judges of a new revision are read."""
        self._parsings |= _parsings_in(design)

    def problems(self, unit: Grade | Pair) -> Iterator[str]:
        if isinstance(unit, Grade) and unit.checks and not _adds_up(unit):
            yield "its result does not follow from its checks and their votes"
        # A call that ended in an error left no reply to read.
        parts = [part for part in parts_of(unit) if part.cause != "error"]
        if not parts:
            return
        # The spec is a joint one: those of the arms that were judged, then that of their judge.
        *arm_specs, judge_spec = unit.spec.split(".")
        answers = self._judged_answers(unit, arm_specs)
        parsing = self._parsings[judge_spec]
        for part in parts:
            replies = self._possible_replies(part.attempts[-1])
            if not any(self._follows(part, reply, parsing, answers) for reply in replies):
                yield "a verdict does not follow from its saved reply"

    def _judged_answers(self, unit: Grade | Pair, arm_specs: Sequence[str]) -> list[Any]:
        """The arms' answers, or in a calibration the label's."""
        answers: list[Any] = []
        for spec in arm_specs:
            if answer := self._state.units.get(Answer, spec, unit.content, unit.repeat):
                answers.append(self._texts.answer(answer))
        return answers or [self._texts.fields(unit.content)["answer"]]

    def _possible_replies(self, attempt: int) -> list[Reply]:
        """The saved reply, and what corrected rules or paths would find in what came back."""
        completion = self._texts.completion(attempt)
        if completion is None or completion.reply is None:
            return []
        ledger = self._state.ledger
        called = ledger.endpoints[ledger.entries[attempt].endpoint]
        replies = [completion.reply]
        if self._texts.edition_of(completion) < self._state.units.edition and not called.paths:
            replies.append(read_again(called, completion))
        for endpoint in ledger.endpoints.values():
            if endpoint.paths is None or endpoint.identity != called.identity:
                continue
            if reply := answer_in(endpoint.paths, completion.exchange.body):
                replies.append(reply)
        return replies

    def _follows(
        self, part: Vote | Reading, reply: Reply, parsing: Parsing, answers: Sequence[Any]
    ) -> bool:
        if reply.ending != "complete":
            return part.cause == reply.ending
        kind = "score" if isinstance(part, Vote) else "winner"
        for verdict in self._readings(kind, reply.text, parsing, answers):
            if _records(part, verdict):
                return True
        return False

    def _readings(
        self, kind: VerdictKind, text: str, parsing: Parsing, answers: Sequence[Any]
    ) -> Iterator[Verdict | None]:
        # The design does not say whether the judge was shown the answers' reasoning.
        for shown in (map(without_reasoning, answers), answers):
            texts = [as_text(answer) for answer in shown]
            yield read_verdict(kind, text, parsing, self._matcher, texts)
        if self._state.units.edition < EDITION:
            yield from self._earlier_readings(kind, text, parsing)

    def _earlier_readings(
        self, kind: VerdictKind, text: str, parsing: Parsing
    ) -> Iterator[Verdict | None]:
        said: list[object] = []
        if parsing.patterns:
            with suppress(PatternError):
                in_text = text_verdicts.every_verdict(text, parsing.patterns, self._matcher)
                said += [each.said for each in in_text]
            is_plain = len(set(said)) == 1
        else:
            in_json = json_verdicts.every_verdict(text, kind)
            said += [each.said for each in in_json]
            whole = [each for each in in_json if json_verdicts.is_whole_reply(each, text)]
            is_plain = any(each.is_strict for each in whole)
        for each in said:
            yield verdict_of(kind, each, parsing, reason="")
        if not is_plain:
            yield None


def _adds_up(grade: Grade) -> bool:
    """For the grade of a case's own checks, which holds results as well as votes."""
    for number, check in enumerate(grade.checks):
        votes = votes_on(number, grade.votes)
        if check.threshold is not None and check != judged(votes, check.threshold, check.negate):
            return False
    return own_checks_result(grade.checks) == GradeResult(grade.passed, grade.score, grade.cause)


def _records(part: Vote | Reading, verdict: Verdict | None) -> bool:
    if verdict is None:
        return part.cause == "unreadable"
    if part.cause is not None:
        return False
    if isinstance(part, Vote):
        return part.score == verdict.score
    return part.winner == verdict.winner


def _parsings_in(design: Design | Calibration | None) -> dict[str, Parsing]:
    parsings: dict[str, Parsing] = {}
    if isinstance(design, Design):
        for grader in design.graders:
            parsings[grader.spec] = grader.parsing
        if design.panel:
            parsings[design.panel.spec] = design.panel.parsing
    elif isinstance(design, Calibration):
        for candidate in design.candidates:
            for graders_of_a_profile in candidate.graders.values():
                for grader in graders_of_a_profile.values():
                    parsings[grader.spec] = grader.parsing
    return parsings
