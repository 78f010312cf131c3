"""What `label --by-case` drew, and what to do with it."""

from ...engine.audit.drawing import CaseSample
from ...projections.formatting import counted
from ...projections.stats.correction import FEWEST_LABELLED


def drawn_note(sample: CaseSample) -> str:
    answers = counted(len(sample.rows), "answer")
    sentences = [f'Drew {counted(sample.cases, "case")}, with {answers}, for "{sample.grader}".']
    if sample.filled:
        sentences.append(f"The labels of {sample.filled:,} are carried over.")
    if sample.blanks_show_an_arm:
        sentences.append("The blank rows are all one arm's, so whoever labels them is not blind.")
    if sample.other_fields:
        sentences.append(
            f"The rows also show {', '.join(sample.other_fields)}: "
            "delete any column that gives away the arm or the grade."
        )
    if sample.follows_an_edit:
        sentences.append(
            "These cases were drawn before an edit to an arm or the grader. "
            "If it was tuned on them, draw with another --seed."
        )
    if sample.cases < FEWEST_LABELLED:
        sentences.append(f"That is too few to correct it, which takes {FEWEST_LABELLED} cases.")
    else:
        sentences.append(
            "Put yes or no under expected.passed in every row, name the file in decide.labels, "
            "and run again."
        )
    return " ".join(sentences)
