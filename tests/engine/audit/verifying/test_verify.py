import json
from decimal import Decimal

import pytest
from msgspec.structs import replace

from evalledger.engine.audit.verifying.verify import Verification, verify
from evalledger.journal.calibration import Calibration, FrozenCandidate
from evalledger.journal.design import (
    Design,
    FrozenEndpoint,
    FrozenGrader,
    FrozenPanel,
    Parsing,
    Paths,
)
from evalledger.journal.events import (
    AttemptCompleted,
    Exchange,
    LimitsChanged,
    Reply,
    UnitWritten,
)
from evalledger.journal.limits import Limit
from evalledger.journal.prices import Price, Rates, Tariff
from evalledger.journal.store import Journal
from evalledger.journal.units import Answer, Grade, Pair, Reading, Vote
from evalledger.journal.usage import Usage
from evalledger.journal.value import digest

DOLLAR = 10**12
PRICE = Price(
    (Tariff(Rates(DOLLAR, 5 * DOLLAR, 0, 0, 0)), Tariff(Rates(0, 0, 0, 0, 0), since=1000)), "file"
)
MODEL = FrozenEndpoint("m", "openai", "openai-chat", "gpt", "model", price=PRICE)
COMMAND = FrozenEndpoint("c", "command", "command", None, "command", max_usd=0, paths=Paths("old"))
DESIGN = Design(
    cases=("content-0",),
    repeats=1,
    arms=(),
    graders=(FrozenGrader("g", "grader", parsing=Parsing(scale=(0, 10))),),
    baseline="a",
    judged_fields=(),
    panel=FrozenPanel("panel", (), "", parsing=Parsing({"A": "first", "B": "second"})),
)
CASE = {"content": "content-0", "case": "c0", "repeat": 0}
BAD_VERDICT = "a verdict does not follow from its saved reply"


@pytest.fixture(autouse=True)
def revision(journal):
    journal.freeze(DESIGN, model=MODEL, command=COMMAND)


def completion(attempt, text="42", ending="complete"):
    finish_reason = "length" if ending == "truncated" else "stop"
    body = {
        "choices": [{"message": {"content": text}, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 20},
    }
    return AttemptCompleted(
        attempt,
        "settled",
        ms=0,
        exchange=Exchange(200, body=json.dumps(body)),
        cost=200 * 10**6,
        usage=Usage(input=100, output=20),
        reply=Reply(text, ending),
    )


def replied(journal, text="42", ending="complete", call=None):
    attempt = journal.start(call=call)
    journal.write(completion(attempt, text, ending))
    return attempt


def answered(journal, text, arm_spec="arm"):
    journal.write(UnitWritten(Answer(spec=arm_spec, **CASE), value=text))


def voted(journal, *attempts, spec="arm.grader", **vote):
    votes = (Vote("assertion", 0, attempts=attempts, **vote),)
    journal.write(UnitWritten(Grade(spec=spec, votes=votes, **CASE)))


def verified(journal, head=None):
    with Journal(journal.folder) as opened:
        return verify(opened, head)


def problems(journal):
    return [problem.partition(": ")[2] for problem in verified(journal).problems]


def test_a_sound_journal_passes_with_a_count_of_what_was_checked(journal):
    replied(journal)
    replied(journal)
    journal.start()
    answered(journal, "42")
    head = journal.records[-1].hash
    assert verified(journal) == Verification(head=head, events=10, admissions=3, costs=2, units=1)


def test_an_earlier_head_is_found_by_the_start_of_its_hash(journal):
    result = verified(journal, head=journal.records[1].hash[:12])
    assert (result.ok, result.given_head_at) == (True, 2)
    result = verified(journal, head=journal.records[1].hash[-12:])
    assert (result.ok, result.given_head_at) == (False, None)


def test_a_finished_call_must_not_be_bought_again(journal):
    replied(journal, call="same")
    again = journal.start(call="same")
    result = verified(journal)
    assert (result.ok, result.problems) == (
        False,
        [f"event {again}: a finished call was bought again"],
    )


@pytest.mark.parametrize(
    "limit", [Limit("", "usd", 2 * DOLLAR), Limit("", "tokens", 1000), Limit("panel", "calls", 2)]
)
def test_each_hold_must_fit_beside_those_before_it(journal, limit):
    journal.write(LimitsChanged((limit,)))
    journal.start(hold=DOLLAR, role="panel")
    journal.start(hold=DOLLAR, role="panel")
    assert problems(journal) == []
    journal.start(hold=DOLLAR, role="panel")
    assert problems(journal) == [f"its hold did not fit {limit.name}"]


def test_a_limit_that_only_warns_may_be_passed(journal):
    journal.write(LimitsChanged((Limit("", "usd", 1),), warn_only=True))
    journal.start(hold=DOLLAR)
    assert problems(journal) == []


@pytest.mark.parametrize(
    ("name", "forged"),
    [
        ("outcome", "void"),
        ("cost", 1),
        ("usage", Usage(input=1)),
        ("credits", Decimal(1)),
        ("reply", Reply("43")),
    ],
)
def test_each_figure_of_a_completion_must_follow_from_its_raw_reply(journal, name, forged):
    journal.write(replace(completion(journal.start()), **{name: forged}))
    assert problems(journal) == [
        f"its {name} does not follow from the raw reply and the frozen prices"
    ]


def test_a_reply_is_priced_as_of_its_start(journal):
    journal.write(completion(journal.start(at=999)), at=1000)
    journal.write(replace(completion(journal.start(at=1000)), cost=0))
    assert problems(journal) == []


def test_a_completion_is_read_by_the_corrected_paths_that_it_records(journal):
    output = Exchange(0, body='{"new": "42"}')
    done = AttemptCompleted(journal.start("command"), "settled", 0, output, cost=0)
    journal.write(replace(done, reply=Reply("42"), paths=Paths("new")))
    assert problems(journal) == []


def test_an_attempt_ends_once(journal):
    journal.write(completion(replied(journal)))
    assert problems(journal) == ["its attempt had already ended"]


def test_an_event_that_refers_to_nothing_is_a_problem_and_not_a_crash(journal):
    voted(journal, 999, score=1.0)
    assert problems(journal) == ["it refers to something that the journal does not hold"]


def test_only_the_first_hundred_problems_are_listed(journal):
    attempt = replied(journal)
    journal.write(*[completion(attempt)] * 101)
    assert len(problems(journal)) == 100


@pytest.mark.parametrize(
    ("text", "found"), [("42", []), ("43", ["the answer is not its saved reply"])]
)
def test_an_answer_that_is_a_reply_must_be_that_reply(journal, text, found):
    attempts = (replied(journal, "42"),)
    answer = Answer(spec="arm", is_reply=True, digest=digest(text)[:12], attempts=attempts, **CASE)
    journal.write(UnitWritten(answer))
    assert problems(journal) == found


@pytest.mark.parametrize(
    ("text", "ending", "true_vote"),
    [
        ('{"score": 5}', "complete", {"score": 0.5}),
        ('{"score": 0}', "complete", {"score": 0.0}),
        ('{"score": "n/a"}', "complete", {}),
        ("No idea", "complete", {"cause": "unreadable"}),
        ('{"score": 5}', "truncated", {"cause": "truncated"}),
    ],
)
def test_a_vote_must_be_what_its_reply_says_and_nothing_else(journal, text, ending, true_vote):
    attempt = replied(journal, text, ending)
    voted(journal, attempt, **true_vote)
    assert problems(journal) == []
    votes = [{"score": 0.5}, {"score": 0.0}, {}, {"cause": "unreadable"}, {"cause": "truncated"}]
    votes.remove(true_vote)
    for vote in votes:
        voted(journal, attempt, **vote)
    assert problems(journal) == [BAD_VERDICT] * 4


def test_a_vote_rests_on_its_last_attempt(journal):
    voted(journal, replied(journal, "No idea"), replied(journal, '{"score": 10}'), score=1.0)
    assert problems(journal) == []


def test_a_vote_needs_a_reply_unless_it_ended_in_an_error(journal):
    voted(journal, cause="error")
    assert problems(journal) == []
    voted(journal, journal.start(), score=1.0)
    assert problems(journal) == [BAD_VERDICT]


@pytest.mark.parametrize(("score", "found"), [(0.0, []), (1.0, [BAD_VERDICT])])
def test_a_verdict_is_read_knowing_the_answer_that_was_judged(journal, score, found):
    answered(journal, 'Wrong. {"score": 10}')
    voted(journal, replied(journal, '{"score": 0} It says {"score": 10}'), score=score)
    assert problems(journal) == found


@pytest.mark.parametrize(
    ("text", "as_first_read", "never_read"),
    [
        ('<think>{"score": 9}</think> Score: 0', {"score": 0.9}, {"score": 1.0}),
        ('{"score": 0} It says { "score":10 }', {"score": 1.0}, {"score": 0.5}),
        ("{'score': 10}", {"cause": "unreadable"}, {"score": 0.0}),
        ('{"Score": 10}', {"cause": "unreadable"}, {}),
        ('{"score": 0}', {"score": 0.0}, {"cause": "unreadable"}),
    ],
)
def test_a_vote_of_the_first_edition_must_at_least_stand_in_its_reply(
    journal, text, as_first_read, never_read
):
    journal.freeze(DESIGN, edition=1)
    answered(journal, 'Wrong. {"score": 10}')
    attempt = replied(journal, text)
    voted(journal, attempt, **as_first_read)
    assert problems(journal) == []
    voted(journal, attempt, **never_read)
    assert problems(journal) == [BAD_VERDICT]


@pytest.mark.parametrize(("winner", "found"), [("B", []), ("A", [BAD_VERDICT])])
def test_a_seats_reading_is_checked_by_the_panels_patterns(journal, winner, found):
    answered(journal, "one", "arm")
    answered(journal, "two", "other")
    readings = (Reading(0, winner=winner, attempts=(replied(journal, "The second"),)),)
    journal.write(UnitWritten(Pair(spec="arm.other.panel", readings=readings, **CASE)))
    assert problems(journal) == found


def test_votes_are_checked_by_the_graders_of_a_calibration_and_of_earlier_revisions(journal):
    grader = FrozenGrader("g", "candidate", parsing=Parsing(scale=(0, 100)))
    candidate = FrozenCandidate("new", "", 0, {"profile": {"rubric": grader}})
    journal.freeze(Calibration((), (candidate,), ("profile",), 1, 0.1))
    attempt = replied(journal, '{"score": 10}')
    voted(journal, attempt, spec="candidate", score=0.1)
    voted(journal, attempt, spec="arm.grader", score=1.0)
    assert problems(journal) == []


@pytest.mark.parametrize(("identity", "found"), [("command", []), ("another", [BAD_VERDICT])])
def test_a_vote_may_rest_on_a_corrected_path_into_the_same_commands_output(
    journal, identity, found
):
    attempt = journal.start("command")
    output = Exchange(0, body='{"new": {"score": 10}}')
    journal.write(AttemptCompleted(attempt, "settled", 0, output, cost=0, reply=Reply("")))
    journal.freeze(DESIGN, corrected=replace(COMMAND, paths=Paths("new"), identity=identity))
    voted(journal, attempt, score=1.0)
    assert problems(journal) == found
