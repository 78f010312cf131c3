"""The ranking of the arms: who is best, who cannot be told from it, and what to doubt."""

from collections.abc import Iterator

from msgspec.structs import replace

from ....journal.money import dollars
from ....projections.comparison.arm_ranking import ArmRanking, RankedArm, Standing
from ....projections.formatting import counted, score_text
from ....projections.grades.scores import MOST_UNGRADED
from ....projections.views.report import Report
from .. import words
from ..layout.blocks import GAP, Block, Paragraph, TextTable, Tone
from . import arm_costs, measured

_FEWEST_ARMS = 3
"""Two are compared with each other already."""
_MOST_UNRANKED_NAMED = 3
_MARKS = {"close": "~", "untested": "?"}
_STANDINGS: dict[Standing, tuple[str, Tone]] = {
    "best": ("first", "good"),
    "close": ("may be worse", "warn"),
    "behind": ("worse", "bad"),
    "untested": ("not tested", "quiet"),
    "unranked": ("not ranked", "warn"),
}


def shown(report: Report) -> ArmRanking | None:
    return report.ranking if len(report.arms) >= _FEWEST_ARMS else None


def ranking_blocks(report: Report) -> list[Block]:
    ranking = shown(report)
    if ranking is None:
        return []
    summary = headline(ranking)
    if any(score.corrected for score in report.scores):
        summary = replace(summary, lead="uncorrected ranking")
    return [GAP, summary, GAP, _table(ranking), *notes(ranking)]


def headline(ranking: ArmRanking) -> Paragraph:
    if ranking.best is None:
        text = f"none under {ranking.grader}, since too few arms have results for the same cases."
        return Paragraph(text, "warn", lead="ranking")
    first = [arm for arm in ranking.arms if arm.rank == 1]
    rest = [arm for arm in ranking.arms[len(first) :] if arm.rank]
    among = " of the ranked arms" if any(arm.rank is None for arm in ranking.arms) else ""
    text = f"under {ranking.grader}, {_who_is_first(first)}{among}"
    if rest and all(arm.standing == "behind" for arm in rest):
        verb = "is" if len(first) == 1 else "are"
        text += f", and {verb} shown to be better than the rest{' of them' if among else ''}"
    sentences = words.joined(" ", f"{text}.", _close(rest), _untested(rest), _cheapest(ranking))
    return Paragraph(sentences, "title", lead="ranking")


def _who_is_first(first: list[RankedArm]) -> str:
    if len(first) == 1:
        return f'"{first[0].arm}" is first'
    if len(first) == 2:
        return f'"{first[0].arm}" and "{first[1].arm}" tie for first'
    return f"{len(first)} arms tie for first"


def _close(rest: list[RankedArm]) -> str:
    close = [arm for arm in rest if arm.standing == "close"]
    if not close:
        return ""
    return f"{_subject(close)} not shown to be worse, but could be {_how_far_behind(close)}."


def _untested(rest: list[RankedArm]) -> str:
    untested = [arm for arm in rest if arm.standing == "untested"]
    return f"{_subject(untested)} not tested against the first." if untested else ""


def _subject(alike: list[RankedArm]) -> str:
    verb = "is" if len(alike) == 1 else "are"
    return f"{counted(len(alike), 'other arm')} ({_MARKS[alike[0].standing]}) {verb}"


def _how_far_behind(arms: list[RankedArm]) -> str:
    most = max(-arm.difference_interval[0] for arm in arms if arm.difference_interval)
    if arms[0].measure == "score":
        return f"up to {score_text(most)} behind in score"
    return f"up to {most * 100:.1f} points behind"


def _cheapest(ranking: ArmRanking) -> str:
    """Nothing is said unless every arm was tested, and every contender's cost is known."""
    if any(arm.standing == "untested" for arm in ranking.arms):
        return ""
    contenders = [arm for arm in ranking.arms if arm.standing in ("best", "close")]
    costs = [arm.cost_per_case_usd for arm in contenders if arm.cost_per_case_usd is not None]
    if len(costs) < len(contenders) or len(set(costs)) == 1:
        return ""
    cheapest = contenders[costs.index(min(costs))]
    text = f'Of those {len(contenders)}, "{cheapest.arm}" costs least'
    # How far behind the only other contender could be has just been said.
    if cheapest.rank == 1 or len(contenders) == 2:
        return f"{text}."
    return f"{text}, and could be {_how_far_behind([cheapest])}."


def _table(ranking: ArmRanking) -> TextTable:
    """To leave room for long names, the count has a column only if it differs among the arms."""
    counts = [f"{measured.counted_answers(arm):,}/{arm.planned:,}" for arm in ranking.arms]
    is_whole = all(measured.counted_answers(arm) == arm.planned for arm in ranking.arms)
    name = f"arm, {ranking.arms[0].graded:,} graded each" if is_whole else "arm"
    rows = [["", name, "graded", measured.heading(ranking.arms[0]), "cost/case", "time"]]
    for arm, count in zip(ranking.arms, counts, strict=True):
        figure = measured.figure(arm)
        rows.append([place(arm), arm.arm, count, figure, cost(arm), time(arm)])
    if is_whole:
        for row in rows:
            del row[2]
    header, *body = rows
    return TextTable(header, body, numeric=[0, *range(2, len(header))], names=1)


def place(arm: RankedArm) -> str:
    if arm.rank is None:
        return words.NONE
    mark = _MARKS.get(arm.standing, "") if arm.rank > 1 else ""
    return f"{mark}{arm.rank}"


def standing(arm: RankedArm) -> tuple[str, Tone]:
    if arm.rank == 1 and arm.standing != "best":
        return "tied", "good"
    return _STANDINGS[arm.standing]


def cost(arm: RankedArm) -> str:
    if arm.unmetered:
        return words.NOT_MEASURED
    return "unknown" if arm.cost_per_case_usd is None else dollars(arm.cost_per_case_usd)


def time(arm: RankedArm) -> str:
    return arm_costs.time(arm.median_ms, arm.batched)


def notes(ranking: ArmRanking) -> list[Paragraph]:
    found = [Paragraph(text, "warn", lead="note") for text in _doubts(ranking)]
    if note := arm_costs.batch_note(ranking.arms):
        found.append(Paragraph(note, "quiet", lead="note"))
    return found


def _doubts(ranking: ArmRanking) -> Iterator[str]:
    if any("pending" in arm.ungraded for arm in ranking.arms):
        yield "Some answers are pending, so the order may change."
    if ranking.best is None:
        return
    if any(arm.standing == "untested" for arm in ranking.arms):
        yield f"{measured.WHY_NO_INTERVAL} Without one, the order may or may not be chance."
    best = ranking.arms[0]
    if best.lacking:
        yield f'"{best.arm}" is first, but {_lack(best)}.'
    unranked = [arm for arm in ranking.arms if arm.rank is None]
    if len(unranked) > _MOST_UNRANKED_NAMED:
        yield (
            f"{len(unranked)} arms ({words.NONE}) are not ranked, since each lacks more than "
            f"{MOST_UNGRADED:.0%} of the results that other arms have."
        )
        unranked = [arm for arm in unranked if arm.is_above]
    for arm in unranked:
        yield f'"{arm.arm}" is not ranked: it {_lack(arm)}.{_on_shared_cases(arm)}'
    figures = [measured.value(arm) or 0 for arm in ranking.arms if arm.rank]
    have_other_cases = any(arm.lacking or arm.skipped for arm in ranking.arms)
    if have_other_cases and figures != sorted(figures, reverse=True):
        yield "The order allows for which cases each arm lacks, so it does not follow the figures."


def _lack(arm: RankedArm) -> str:
    lacking = counted(arm.lacking, "result")
    return f"lacks {lacking} that other arms have, with {measured.coverage(arm)} graded"


def _on_shared_cases(arm: RankedArm) -> str:
    if arm.difference is None:
        return ""
    gap = measured.gap_in_words(arm)
    return f" On the {counted(arm.pairs, 'case')} that it shares with the first, it is {gap}."
