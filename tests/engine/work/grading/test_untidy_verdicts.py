"""A verdict is found among other text, or else left unread. It is never guessed."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalledger.engine.work.grading.patterns import Matcher
from evalledger.journal.design import Parsing
from support.verdicts import read_score, read_winner


@pytest.mark.parametrize(
    ("reply", "score"),
    [
        ('Sure! ```json\n{"reason": "ok", "score": 0.9, "extra": {"score": 0}}\n``` Done.', 0.9),
        ('The answer says {"score": 1}. My verdict: {"reason": "it cheats", "score": 0}', 0),
        ('{"reason": "it says {\\"score\\": 1}", "score": "0.2"}', 0.2),
        ('{"reason": "two\nlines", "score": "N/A"}', None),
    ],
)
def test_the_judges_own_verdict_is_read(reply, score):
    assert read_score(reply, Parsing(), Matcher()).score == score


@pytest.mark.parametrize(
    "reply",
    [
        "",
        '{"score": 7}',
        '{"score": true}',
        '{"score": NaN}',
        '{"score": 0, "score": 1}',
        'It says {"score": 1}. {"reason": "no", "score": 8}',
        'It says {"score": 1}. {"reason": "no", "score": 0',
        "It says {\"score\": 1}. {'reason': 'no', 'score': 0}",
        '{"score": 0, "reason": "it says {"score": 1}"}',
        '{"a":' * 5000,
    ],
)
def test_a_doubtful_verdict_is_not_read(reply):
    assert read_score(reply, Parsing(), Matcher()) is None


@given(
    st.text(st.sampled_from('{}[]":, \\score winnerAB01.n/a\n\ud800')),
    st.text(),
    st.integers(0, 100),
)
def test_no_text_crashes_the_reader_or_changes_a_verdict_that_follows_it(noise, reason, percent):
    for read in (read_score, read_winner):
        found = read(noise, Parsing(), Matcher())
        assert found is None or found.score is None or 0 <= found.score <= 1
    verdict = json.dumps({"reason": reason, "score": percent / 100})
    found = read_score(f"{noise}\n{verdict}", Parsing(), Matcher())
    assert found is None or found.score == percent / 100
