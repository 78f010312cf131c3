"""Checks that the score of a `similar` check is the cosine of its saved embeddings."""

from collections.abc import Iterator, Sequence

from ....journal.units import Grade
from ....projections.folds.texts import Texts
from ...providers.vectors import Vector, cosine, vector_in

_TOLERANCE = 2e-6
"""A cosine is rounded, and its last digit may differ from one system to another."""


def cosine_problems(texts: Texts, grade: Grade) -> Iterator[str]:
    # Only a grade that is left to a threshold has a score and no verdict.
    if grade.passed is None and grade.score is not None and not grade.from_python:
        yield from _problems(texts, grade.attempts, grade.score)
    for check in grade.checks:
        if check.embeddings and check.score is not None:
            measured = 1 - check.score if check.negate else check.score
            yield from _problems(texts, check.embeddings, measured)


def _problems(texts: Texts, attempts: Sequence[int], measured: float) -> Iterator[str]:
    try:
        answer, *references = [_vector_of(texts, attempt) for attempt in attempts]
        best = max(cosine(answer, reference) for reference in references)
    except ValueError:
        yield "its score has no embeddings to follow from"
        return
    if abs(best - measured) > _TOLERANCE:
        yield "its score is not the cosine of its saved embeddings"


def _vector_of(texts: Texts, attempt: int) -> Vector:
    completion = texts.completion(attempt)
    return vector_in(completion.exchange.body if completion else "")
