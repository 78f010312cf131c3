"""Params that mean the same, however they are written.

`temperature: 0` and `temperature: 0.0` ask for one thing, and so do two orders of the same keys.
But a call's key is a digest of bytes, and keys that are in journals cannot change. So a model takes
from the journal the other ways in which its params have been written, and

- looks for a saved reply under each of them;
- keeps the identity that its units were filed under, so that no arm or judge seems to have changed.

Numbers are still sent as they are written now: a server may have refused `top_k: 40.0`.
"""

from collections.abc import Callable, Sequence
from typing import Any

from msgspec import Struct

from ....projections.folds.revisions import Revisions
from ...files.jsontext import as_dict, as_list, dig

Params = dict[str, Any]


class Spelling(Struct, frozen=True):
    """How a revision wrote some model's params."""

    params: Params
    identity: str
    """What that model's units were filed under."""
    beside: frozenset[str]
    """The identities of all the revision's endpoints."""


class Spellings(Struct, frozen=True):
    identity: str
    """To file units under."""
    current: Params
    """To make new calls with."""
    all: list[Params]
    """Those that a saved call may have been made with."""


def earlier_spellings(params: Params, revisions: Revisions) -> list[Spelling]:
    """Of any model whose params meant the same as these, oldest first."""
    if not params:
        return []
    found: list[Spelling] = []
    for revision in revisions.all:
        identities = frozenset(endpoint.identity for endpoint in revision.endpoints.values())
        for endpoint in revision.endpoints.values():
            earlier = dig(revision.settings, "models", endpoint.model, "params")
            if _mean_the_same(earlier, params):
                found.append(Spelling(earlier, endpoint.identity, identities))
    return found


def spellings_of(
    params: Params, earlier: Sequence[Spelling], identity_with: Callable[[Params], str]
) -> Spellings:
    """`identity_with` gives the identity that this model would have with some params."""
    own = identity_with(params)
    identities = {own, *(identity_with(spelling.params) for spelling in earlier)}
    matching: list[Spelling] = []
    for spelling in earlier:
        # Two models that have stood side by side are two samples, and share no replies.
        was_another_model = spelling.identity != own and own in spelling.beside
        if spelling.identity in identities and not was_another_model:
            matching.append(spelling)

    filed_under = [spelling.identity for spelling in matching]
    identity = own if own in filed_under or not filed_under else filed_under[-1]
    # A new order of keys makes no new revision, so calls made with it could not be found again.
    written = [spelling.params for spelling in matching]
    current = next((each for each in written if identity_with(each) == own), params)
    return Spellings(identity, current, [params, *written])


def _mean_the_same(one: Any, other: Any, in_order: bool = False) -> bool:
    if isinstance(one, dict) and isinstance(other, dict):
        first, second = as_dict(one), as_dict(other)  # pyright: ignore[reportUnknownArgumentType]
        if first.keys() != second.keys() or (in_order and list(first) != list(second)):
            return False
        # A model writes the properties of a schema in the order that they are given.
        return all(_mean_the_same(first[key], second[key], key == "properties") for key in first)
    if isinstance(one, list) and isinstance(other, list):
        items, others = as_list(one), as_list(other)  # pyright: ignore[reportUnknownArgumentType]
        return len(items) == len(others) and all(map(_mean_the_same, items, others))
    # Python takes true for 1, and JSON does not.
    return one == other and isinstance(one, bool) == isinstance(other, bool)  # pyright: ignore[reportUnknownVariableType]
