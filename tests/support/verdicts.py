"""Reading a judge's reply as one kind of verdict."""

from evalledger.engine.work.grading.verdicts import read_verdict


def read_score(text, parsing, matcher, answers=()):
    return read_verdict("score", text, parsing, matcher, answers)


def read_winner(text, parsing, matcher, answers=()):
    return read_verdict("winner", text, parsing, matcher, answers)
