import random
from decimal import Decimal

import msgspec
import pytest
from msgspec.structs import replace

from evalledger.journal.design import FrozenEndpoint
from evalledger.journal.events import Purpose
from evalledger.journal.usage import Usage
from evalledger.projections.folds import entries as module
from evalledger.projections.folds.entries import Entries
from evalledger.projections.folds.ledger import Entry, Ledger
from evalledger.projections.views.spending.dimensions import DIMENSIONS
from evalledger.projections.views.spending.spend import spend_of, total

OUTCOMES = ["settled"] * 20 + ["open", "unknown", "void"]


def entry(attempt, outcome="settled", cost=5):
    # The case's name is what a search of the page for attempt 7 looks for.
    purpose = Purpose("arm", case="\n[7, caf\u00e9", arm=f"arm{attempt % 3}")
    started = Entry(attempt, attempt, 1, 1, f"call{attempt}", purpose, "e", 10, 9, retry=False)
    return replace(started, outcome=outcome, cost=cost, usage=Usage(3), credits=Decimal("0.10"))


def pack_early(monkeypatch):
    monkeypatch.setattr(module, "_PER_PAGE", 4)
    monkeypatch.setattr(module, "_LEFT_UNPACKED", 8)


@pytest.mark.parametrize("seed", range(5))
def test_packed_entries_are_read_and_changed_as_a_dict_is(monkeypatch, seed):
    pack_early(monkeypatch)
    chance = random.Random(seed)
    entries, plain = Entries(), {}
    for attempt in range(1, 400, 2):
        plain[attempt] = entry(attempt, chance.choice(OUTCOMES))
        entries.add(plain[attempt])
        some = chance.choice(list(plain))
        if chance.random() < 0.2:
            cost = chance.choice([None, 1, 10**30])
            entries[some] = plain[some] = entry(some, chance.choice(OUTCOMES), cost)
        elif chance.random() < 0.2:
            del entries[some], plain[some]
    assert len(entries.recent) < 16
    assert list(entries.items()) == list(plain.items())
    assert list(reversed(entries.values())) == list(reversed(plain.values()))
    assert len(entries) == len(entries.values()) == len(plain)
    assert [entries.get(each) for each in range(402)] == [plain.get(each) for each in range(402)]
    assert list(entries.irregular()) == [each for each in plain.values() if each.is_irregular]
    assert msgspec.json.decode(msgspec.json.encode(entries), type=Entries) == entries
    with pytest.raises(KeyError):
        entries[2] = entry(2)


def test_a_batch_is_packed_once_its_results_are_in(monkeypatch):
    pack_early(monkeypatch)
    entries = Entries.of(entry(attempt, "open") for attempt in range(1, 40))
    assert not entries.pages
    for attempt in range(1, 40):
        entries[attempt] = entry(attempt)
    entries.add(entry(40))
    assert entries.packed == 32


def test_spend_is_the_same_however_the_entries_are_packed(monkeypatch):
    ledger = Ledger()
    ledger.endpoints["e"] = FrozenEndpoint("model", "openai", "openai-chat", "name", "")
    chance = random.Random(0)
    rows = [entry(each, chance.choice(OUTCOMES), chance.choice([None, 7])) for each in range(1, 99)]

    def figures():
        ledger.entries = Entries.of(rows)
        grouped = [spend_of(ledger, [name], ["arm2", "arm0"]) for name in DIMENSIONS]
        return total(ledger, ledger.entries.values()), grouped

    unpacked = figures()
    pack_early(monkeypatch)
    assert figures() == unpacked
    assert ledger.entries.pages
