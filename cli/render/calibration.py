"""The report of a calibration."""

from collections.abc import Iterator, Sequence

from ...journal.money import dollars
from ...projections.calibration.evidence import Disagreement, Evidence
from ...projections.calibration.ranking import Choice
from ...projections.formatting import counted
from ...projections.views.report import Report
from . import words
from .blocks import GAP, Block, Line, Table

_DISAGREEMENTS_SHOWN = 5


def calibration_blocks(report: Report, in_full: bool) -> list[Block]:
    if report.choice is None:
        return []
    blocks: list[Block] = [*choice_lines(report)]
    for table in calibration_tables(report.calibration, report.choice):
        blocks += [GAP, table]
    blocks += [GAP, *ensemble_lines(report.choice)]
    leader = report.choice.ranking[0].candidate if report.choice.ranking else report.choice.baseline
    found = [
        (row, each)
        for row in report.calibration
        if row.candidate == leader
        for each in row.disagreements
    ]
    if in_full and found:
        shown = f", the first {_DISAGREEMENTS_SHOWN} (all are in --json and --html)" * (
            len(found) > _DISAGREEMENTS_SHOWN
        )
        blocks.append(Line(f'{counted(len(found), "disagreement")} of "{leader}"{shown}', "title"))
        for row, each in found[:_DISAGREEMENTS_SHOWN]:
            blocks.append(
                Line(f"{each.label}, {each.key}, on {row.profile}: {mismatch(each)}", indent=2)
            )
            blocks += [
                Line(text, "quiet", lead, 4)
                for lead, text in (("label", each.feedback), ("judge", each.reason))
                if text
            ]
        blocks.append(GAP)
    return blocks


def mismatch(each: Disagreement) -> str:
    def said(value: bool | float | None) -> str:
        if isinstance(value, bool):
            return "pass" if value else "fail"
        return "no verdict" if value is None else f"{value:g}"

    return f"expected {said(each.expected)}, got {said(each.actual)}"


def choice_lines(report: Report) -> Iterator[Line]:
    if (choice := report.choice) is None or not choice.ranking:
        return
    best = choice.ranking[0]
    if choice.chosen:
        tags = next(row.tags for row in report.calibration if row.split == "validation")
        tagged = f" tagged {' or '.join(tags)}" if tags else ""
        agrees = f"{words.percent(best.agreement)} with the validation labels{tagged} on its worst profile"
        yield Line(f'"{choice.chosen}" agrees {agrees}, {best.worst_profile}.', "good", "CHOSEN")
    else:
        yield Line(f"{choice.reason}.", "warn", "NO CHOICE")


def calibration_tables(rows: Sequence[Evidence], choice: Choice) -> Iterator[Table]:
    for split in dict.fromkeys(row.split for row in rows):
        own = [row for row in rows if row.split == split]
        tags = f" ({', '.join(own[0].tags)})" if own[0].tags else ""
        header = [split + tags, "profile", "graded", "agreement", "kappa", "caught", "cost"]
        yield Table(header, [_evidence_row(row) for row in own], numeric=(4, 5, 6))
    if len(choice.ranking) > 1:
        yield Table(
            ["rank", "worst profile", f"against {choice.baseline}", "require"],
            [
                [
                    f"{place}. {ranked.candidate}",
                    words.percent(ranked.agreement),
                    f"{words.points(ranked.difference)} ({words.points_range(ranked.interval)})"
                    * bool(ranked.interval),
                    "; ".join(ranked.unmet) or "met",
                ]
                for place, ranked in enumerate(choice.ranking, 1)
            ],
        )


def _evidence_row(row: Evidence) -> list[str]:
    metrics = row.metrics
    return [
        row.candidate,
        row.profile,
        words.coverage(row.graded, row.planned, 0, row.ungraded),
        f"{words.percent(metrics['agreement'])} ({words.percent_range(row.intervals.get('agreement'))})",
        words.decimal(metrics["cohen_kappa"]),
        f"{row.confusion.true_negative:,}/{row.confusion.judged_fails:,}",
        dollars(row.cost_usd),
    ]


def ensemble_lines(choice: Choice) -> Iterator[Line]:
    for each in choice.ensembles:
        yield Line(
            f'"{each.candidate}" ({each.split}): the majority agrees {words.percent(each.majority_agreement)} with the '
            f"labels, {'better' if each.majority_is_better else 'no better'} than {each.best_profile} alone "
            f"({words.percent(each.best_agreement)}). The profiles agree {words.percent(each.profiles_agree)} "
            "with each other.",
            "title",
            "vote",
        )
    if choice.test_seen_by:
        yield Line(f"seen by {counted(choice.test_seen_by, 'candidate')}", "title", "test split")
