"""The report of a calibration."""

from collections.abc import Iterator, Sequence

from ....journal.money import dollars
from ....projections.calibration.evidence import Disagreement, Evidence
from ....projections.calibration.ranking import Choice
from ....projections.formatting import counted
from ....projections.views.report import Report
from .. import words
from ..layout.blocks import GAP, Block, Paragraph, TextTable

_DISAGREEMENTS_SHOWN = 5


def calibration_blocks(report: Report, with_disagreements: bool) -> list[Block]:
    choice = report.choice
    if choice is None:
        return []
    blocks: list[Block] = [*choice_paragraphs(report)]
    for table in calibration_tables(report.calibration, choice):
        blocks += [GAP, table]
    blocks += [GAP, *ensemble_paragraphs(choice)]
    if with_disagreements:
        leader = choice.ranking[0].candidate if choice.ranking else choice.baseline
        blocks += _disagreement_paragraphs(report.calibration, leader)
    return blocks


def _disagreement_paragraphs(evidence: Sequence[Evidence], candidate: str) -> Iterator[Paragraph]:
    found: list[tuple[str, Disagreement]] = []
    for row in evidence:
        if row.candidate == candidate:
            found += [(row.profile, disagreement) for disagreement in row.disagreements]
    if not found:
        return

    heading = f'{counted(len(found), "disagreement")} of "{candidate}"'
    if len(found) > _DISAGREEMENTS_SHOWN:
        heading += f", the first {_DISAGREEMENTS_SHOWN} (all are in --json and --html)"
    yield Paragraph(heading, "title")
    for profile, disagreement in found[:_DISAGREEMENTS_SHOWN]:
        where = f"{disagreement.label}, {disagreement.key}, on {profile}"
        yield Paragraph(f"{where}: {mismatch(disagreement)}", indent=2)
        if disagreement.feedback:
            yield Paragraph(disagreement.feedback, "quiet", lead="label", indent=4)
        if disagreement.reason:
            yield Paragraph(disagreement.reason, "quiet", lead="judge", indent=4)
    yield GAP


def mismatch(disagreement: Disagreement) -> str:
    return f"expected {_verdict(disagreement.expected)}, got {_verdict(disagreement.actual)}"


def _verdict(value: bool | float | None) -> str:
    if value is None:
        return "no verdict"
    if isinstance(value, bool):
        return words.pass_or_fail(value)
    return f"{value:g}"


def choice_paragraphs(report: Report) -> list[Paragraph]:
    choice = report.choice
    if choice is None or not choice.ranking:
        return []
    if not choice.chosen:
        return [Paragraph(f"{choice.reason}.", "warn", lead="NO CHOICE")]

    labels = "the validation labels"
    tags = next(row.tags for row in report.calibration if row.split == "validation")
    if tags:
        labels += f" tagged {' or '.join(tags)}"
    best = choice.ranking[0]
    agrees = (
        f"agrees {words.percent(best.agreement)} with {labels} "
        f"on its worst profile, {best.worst_profile}."
    )
    agrees = words.joined(" ", agrees, _how_a_tie_was_broken(choice))
    if choice.no_better_than_chance:
        text = (
            f'"{choice.chosen}" ranks first, but as far as these labels show, '
            f"it is no better than chance: "
            f"{choice.no_better_than_chance}. It {agrees}"
        )
        return [Paragraph(text, "warn", lead="UNPROVEN")]
    return [Paragraph(f'"{choice.chosen}" {agrees}', "good", lead="CHOSEN")]


def _how_a_tie_was_broken(choice: Choice) -> str:
    if choice.tie is None:
        return ""
    best, second, *_ = choice.ranking
    cost = dollars(best.direct_cost_usd)
    match choice.tie.broken_by:
        case "cost":
            why = f"costing least: {cost} against {dollars(second.direct_cost_usd)}"
            if any(each.cost_usd != each.direct_cost_usd for each in (best, second)):
                why += " at direct rates"
        case "known_cost":
            why = f"being the only one whose cost is known: {cost}"
        case "order" if best.direct_cost_usd is None:
            why = "being listed first, since their costs are not known"
        case "order":
            why = f'being listed first, since "{second.candidate}" also costs {cost}'
    others = ", ".join(f'"{name}"' for name in choice.tie.others)
    return f"It ties with {others}, and wins by {why}."


def calibration_tables(evidence: Sequence[Evidence], choice: Choice) -> Iterator[TextTable]:
    """One for each split, and then the ranking."""
    for split in dict.fromkeys(row.split for row in evidence):
        yield _split_table([row for row in evidence if row.split == split])
    if len(choice.ranking) > 1:
        yield _ranking_table(choice)


def _split_table(evidence: Sequence[Evidence]) -> TextTable:
    first = evidence[0]
    heading = f"{first.split} ({', '.join(first.tags)})" if first.tags else first.split
    header = [heading, "profile", "graded", "agreement", "kappa", "caught", "cost"]
    return TextTable(header, [_evidence_row(row) for row in evidence], numeric=(4, 5, 6))


def _evidence_row(row: Evidence) -> list[str]:
    agreement = words.percent(row.metrics["agreement"])
    interval = words.percent_range(row.intervals.get("agreement"))
    return [
        row.candidate,
        row.profile,
        words.coverage(row.graded, row.planned, skipped=0, ungraded=row.ungraded),
        f"{agreement} ({interval})",
        words.decimal(row.metrics["cohen_kappa"]),
        f"{row.confusion.true_negative:,}/{row.confusion.judged_fails:,}",
        dollars(row.cost_usd),
    ]


def _ranking_table(choice: Choice) -> TextTable:
    rows: list[list[str]] = []
    for place, ranked in enumerate(choice.ranking, 1):
        difference = ""
        if ranked.interval:
            interval = words.points_range(ranked.interval)
            difference = f"{words.points(ranked.difference)} ({interval})"
        requirements = "; ".join(ranked.unmet) or "met"
        name = f"{place}. {ranked.candidate}"
        rows.append([name, words.percent(ranked.agreement), difference, requirements])
    return TextTable(["rank", "worst profile", f"against {choice.baseline}", "require"], rows)


def ensemble_paragraphs(choice: Choice) -> Iterator[Paragraph]:
    for ensemble in choice.ensembles:
        better = "better" if ensemble.majority_is_better else "no better"
        text = (
            f'"{ensemble.candidate}" ({ensemble.split}): '
            f"the majority agrees {words.percent(ensemble.majority_agreement)} with the labels, "
            f"{better} than {ensemble.best_profile} alone "
            f"({words.percent(ensemble.best_agreement)}). "
            f"The profiles agree {words.percent(ensemble.profiles_agree)} with each other."
        )
        yield Paragraph(text, "title", lead="vote")
    if choice.test_seen_by:
        seen_by = f"seen by {counted(choice.test_seen_by, 'candidate')}"
        yield Paragraph(seen_by, "title", lead="test split")
