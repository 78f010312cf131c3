"""One case's answers, each beside the one that it is compared with."""

from collections.abc import Iterator

from ...engine.queries.show import TranscribedCase
from ...projections.views.details.case_against import CaseAgainst, CaseChange
from ...projections.views.details.show import AnswerDetail
from . import values, words
from .details import answer_paragraphs, answer_title, field_rows
from .layout.blocks import GAP, Block, Paragraph, SideBySide, TextTable


def case_against_blocks(case: TranscribedCase) -> list[Block]:
    assert case.against is not None
    return list(_blocks(case, case.against))


def _blocks(case: TranscribedCase, against: CaseAgainst) -> Iterator[Block]:
    yield words.titled("case", case.case, f"against {against.other}", simulated=case.simulated)
    yield TextTable(("", ""), field_rows(case))
    if against.edited:
        yield GAP
        yield from _about_the_edit(case, against)

    has_repeats = any(answer.repeat for answer in (*case.answers, *against.answers))
    # What the user came for goes last, where the terminal leaves it in view.
    changed_arms = {change.arm for change in against.changes}
    for arm in sorted(against.counterparts, key=changed_arms.__contains__):
        ours = [each for each in case.answers if each.arm == arm]
        theirs = [each for each in against.answers if each.arm == against.counterparts[arm]]
        yield GAP
        if list(map(_shown, ours)) == list(map(_shown, theirs)):
            yield Paragraph("the same answer and grades", "title", lead=arm)
            continue
        for change in against.changes:
            if change.arm == arm:
                yield from _about_a_change(change, against.other)
        for repeat in range(max(len(ours), len(theirs))):
            left = _side(against.other, theirs[repeat : repeat + 1], has_repeats)
            right = _side("now", ours[repeat : repeat + 1], has_repeats)
            yield SideBySide(left, right)


def _about_a_change(change: CaseChange, other: str) -> Iterator[Paragraph]:
    tone = "bad" if change.change == "regressed" else "good"
    yield Paragraph(f"{change.arm} on {change.grader}", tone, lead=change.change)
    if change.grader_changed:
        text = f"{change.grader} is not as it was in {other}, so this may not be the arm's doing"
        yield Paragraph(text, "warn", indent=2)
    if change.uneven:
        yield Paragraph("only through repeats that one side has no grade for", "warn", indent=2)


def _about_the_edit(case: TranscribedCase, against: CaseAgainst) -> Iterator[Block]:
    if against.fields is None:
        text = "an image of this case changed, so a change may not be the arm's doing"
        yield Paragraph(text, "warn", lead="edited")
        return
    text = f"a change may not be the arm's doing, since in {against.other} this case had"
    yield Paragraph(text, "warn", lead="edited")
    rows: list[list[str]] = []
    for name in against.fields | case.fields:
        if name not in against.fields:
            rows.append([name, "(no such field)"])
        elif name not in case.fields or against.fields[name] != case.fields[name]:
            rows.append([name, values.field_text(against.fields[name])])
    yield TextTable(("", ""), rows)


def _shown(answer: AnswerDetail) -> object:
    return answer.skipped, answer.ungraded, list(answer_paragraphs(answer))


def _side(name: str, answers: list[AnswerDetail], has_repeats: bool) -> list[Paragraph]:
    """There is no answer if this side had fewer repeats."""
    paragraphs: list[Paragraph] = []
    for answer in answers:
        title = answer_title(answer, has_repeats)
        paragraphs += [Paragraph(f"{name}: {title.text}", "title"), *answer_paragraphs(answer)]
    return paragraphs
