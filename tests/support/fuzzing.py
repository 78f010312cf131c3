"""Strategies that damage real documents and bytes, and how many examples to try."""

import os
from copy import deepcopy
from itertools import pairwise

from hypothesis import settings
from hypothesis import strategies as st

ODD_VALUES = (
    *(None, True, False, 0, 1, -1, 15, 1024, 16_384, 0.5, 100.0, 1e308),
    *(10**12 - 1, 10**12, 2**63, 2**64, -(2**64), 10**400),
    *("", "1", "\0", "\ud83c", "\u2028", "[DONE]", "é" * 1500, [], {}, [[]], [{}], [None]),
)


def examples(quick):
    """EVALLEDGER_FUZZ=100 tries a hundred times as many."""
    return settings(max_examples=quick * int(os.environ.get("EVALLEDGER_FUZZ", "1")))


def words_in(value):
    """Every key and text in a document."""
    if isinstance(value, dict):
        return {*value, *words_in(list(value.values()))}
    if isinstance(value, list):
        return set().union(*map(words_in, value))
    return {value} if isinstance(value, str) else set()


def json_values(words):
    """Made of a format's own words, since a reader ignores any others."""
    word = st.sampled_from(sorted(words))
    return st.recursive(
        st.sampled_from(ODD_VALUES) | word | st.text(max_size=5),
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(word, inner, max_size=3),
        max_leaves=4,
    )


def changes(words):
    """For `changed`."""
    action = st.sampled_from(("replace", "replace", "add", "remove", "graft"))
    place = st.integers(0, 999)
    change = st.tuples(action, place, place, st.sampled_from(sorted(words)), json_values(words))
    return st.lists(change, max_size=4)


def changed(document, changes):
    """A copy, with values anywhere in it replaced, added, removed or copied from elsewhere."""
    document = deepcopy(document)
    for action, place, other_place, word, value in changes:
        slots = list(_slots_in(document))
        if not slots:
            break
        holder, key = slots[place % len(slots)]
        if action == "graft":
            other_holder, other_key = slots[other_place % len(slots)]
            value = other_holder[other_key]
        if action == "remove":
            del holder[key]
        elif action != "add":
            holder[key] = deepcopy(value)
        elif isinstance(holder, dict):
            holder[word] = deepcopy(value)
        else:
            holder.insert(key, deepcopy(value))
    return document


def _slots_in(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _slots_in(value[key])


def splices(pieces):
    """For `spliced`."""
    put_in = st.sampled_from(pieces) | st.binary(max_size=3)
    return st.lists(st.tuples(places(), st.sampled_from((0, 0, 1, 2, 40)), put_in), max_size=3)


def spliced(data, splices):
    for place, removed, put_in in splices:
        start = place % (len(data) + 1)
        data = data[:start] + put_in + data[start + removed :]
    return data


def places():
    """In bytes of any length, by the remainder. Those below zero are near the end."""
    return st.integers(-40, 40) | st.integers(0, 9999)


def split_at(data, places):
    edges = sorted(place % (len(data) + 1) for place in places)
    return [data[start:end] for start, end in pairwise([0, *edges, len(data)])]
