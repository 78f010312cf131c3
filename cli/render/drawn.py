"""What `label` drew, and what to do with it. `page` is the file that `--html` named."""

from pathlib import Path

from ...engine.audit.labelling.drawing import CaseSample
from ...projections.formatting import counted
from ...projections.stats.correction import FEWEST_LABELLED
from ..output import STDOUT


def answers_note(answers: int, page: Path | None) -> str:
    step = _in_the_page(page, "label them") if page else "Fill in the expected columns"
    return f"Drew {counted(answers, 'answer')}. {step}, and name the file in calibrate.labels."


def drawn_note(sample: CaseSample, page: Path | None) -> str:
    answers = counted(len(sample.sheet.rows), "answer")
    sentences = [f'Drew {counted(sample.cases, "case")}, with {answers}, for "{sample.grader}".']
    if sample.filled:
        sentences.append(f"The labels of {sample.filled:,} are carried over.")
    if sample.blanks_show_an_arm:
        sentences.append("The blank rows are all one arm's, so whoever labels them is not blind.")
    if sample.other_fields:
        cure = "use --hide for any" if page else "delete any column"
        sentences.append(
            f"The rows also show {', '.join(sample.other_fields)}: "
            f"{cure} that gives away the arm or the grade."
        )
    if sample.follows_an_edit:
        sentences.append(
            "These cases were drawn before an edit to an arm or the grader. "
            "If it was tuned on them, draw with another --seed."
        )
    if sample.cases < FEWEST_LABELLED:
        sentences.append(f"That is too few to correct it, which takes {FEWEST_LABELLED} cases.")
    else:
        step = "Put yes or no under expected.passed in every row"
        if page:
            step = _in_the_page(page, "label every answer")
        sentences.append(f"{step}, name the file in decide.labels, and run again.")
    return " ".join(sentences)


def _in_the_page(page: Path, task: str) -> str:
    name = "the page" if page == STDOUT else page
    return f"Open {name} in a browser, {task}, save the CSV beside the experiment"
