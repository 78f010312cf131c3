import pytest
from msgspec.structs import replace

from evalledger.engine.audit.rechecking import recheck
from evalledger.engine.errors import InputError
from evalledger.journal.design import Design, FrozenArm, FrozenGrader, FrozenPanel
from evalledger.journal.events import Rechecked, UnitWritten
from evalledger.journal.units import Answer

ARM = FrozenArm("a", "arm-spec")
GRADER = FrozenGrader("g", "grader-spec")
PANEL = FrozenPanel("panel-spec", (), "")
DESIGN = Design(("content-0", "content-1"), 1, (ARM,), (GRADER,), "a", ())
ANSWER = Answer(spec="arm-spec", content="content-1", case="c1", repeat=0, digest="answer-digest")


def rule(journal, design=DESIGN, answer=ANSWER, **given):
    journal.freeze(design)
    journal.write(UnitWritten(answer))
    defaults = {"case": "c1", "arm": None, "grader": None, "repeat": None, "by": None}
    return recheck(journal.folder, **(defaults | {"passed": False, "reason": "Wrong"} | given))


def test_a_ruling_is_tied_to_the_answer_the_case_and_the_grader_as_they_are(journal):
    ruling = rule(journal, reason="Half \ud83d", by="Ann")
    assert ruling == journal.records[-1].event
    assert ruling == Rechecked(
        arm="a",
        grader="g",
        case="c1",
        repeat=0,
        answer="answer-digest",
        content="content-1",
        grader_spec="grader-spec",
        passed=False,
        reason="Half \ufffd",
        by="Ann",
    )


def test_among_several_the_one_that_is_named_is_ruled_on(journal):
    design = replace(DESIGN, repeats=2, graders=(GRADER, FrozenGrader("h", "h-spec")), panel=PANEL)
    ruling = rule(journal, design, replace(ANSWER, repeat=1), grader="h", repeat=1, passed=True)
    assert (ruling.grader_spec, ruling.repeat, ruling.passed, ruling.by) == (
        "h-spec",
        1,
        True,
        None,
    )


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"reason": " "}, "--reason: say why"),
        ({"design": None}, "no experiment has been run here"),
        ({"case": "c2"}, 'There is no case "c2"'),
        ({"repeat": 1}, 'There is no repeat "1"'),
        ({"design": replace(DESIGN, repeats=2)}, "Say which repeat with --repeat: 0, 1."),
        ({"design": replace(DESIGN, graders=())}, "--grader: there are none"),
        ({"design": replace(DESIGN, graders=(), panel=PANEL)}, "The panel's votes cannot"),
        ({"design": replace(DESIGN, panel=PANEL), "grader": "panel"}, "The panel's votes cannot"),
        ({"case": "c0"}, '"a" has no answer to "c0"'),
        ({"answer": replace(ANSWER, cause="error")}, "has no answer"),
        ({"design": replace(DESIGN, arms=(replace(ARM, skipped=("c1",)),))}, "has no answer"),
    ],
)
def test_a_ruling_on_no_certain_grade_is_refused_and_not_recorded(journal, given, message):
    with pytest.raises(InputError, match=message):
        rule(journal, **given)
    assert not isinstance(journal.records[-1].event, Rechecked)
