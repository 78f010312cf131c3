"""Real providers' replies, read back to their known usage, cost or kind of error."""

import json
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from evalledger.engine.providers.completion import complete
from evalledger.engine.providers.price_table import look_up
from evalledger.journal.design import FrozenEndpoint
from evalledger.journal.events import Exchange
from evalledger.journal.money import to_pico
from evalledger.journal.usage import Usage
from support import needs_data, rows_of

NOW = datetime(2026, 12, 20, 12, tzinfo=UTC)


def ms(moment):
    return int(moment.timestamp() * 1000)


@needs_data
@pytest.mark.parametrize("row", rows_of("replies.jsonl"), ids=lambda row: row["id"])
def test_a_recorded_reply_gives_its_usage_and_cost_or_its_error_class(row):
    priced = row.get("priced")
    at = datetime.fromisoformat(priced["at"]) if priced else NOW
    price = priced and look_up(*priced["model"].split(":", 1), at)
    endpoint = FrozenEndpoint("m", row["provider"], row["wire"], "m", "", price)
    done = complete(
        endpoint,
        1,
        ms(at),
        0,
        Exchange(row["status"], row.get("headers", {}), json.dumps(row["body"])),
    )
    if "error_class" in row:
        assert (done.failure.kind, done.outcome) == (row["error_class"], "void")
    elif row["expected"] is None:
        assert (done.outcome, done.usage, done.reply) == ("unknown", None, None)
    else:
        counts = {key.removesuffix("_uncached"): value for key, value in row["expected"].items()}
        assert done.usage == Usage(**counts, cache_write_1h=row.get("cache_write_1h", 0))
        table, reported = (
            row.get(key) and to_pico(Decimal(row[key]))
            for key in ("expected_cost_usd", "reported_cost_usd")
        )
        assert (done.cost, done.table_cost) == ((reported, table) if reported else (table, None))
        endings = {
            "truncated": "truncated",
            "refusal": "refused",
            "blocked": "filtered",
            "safety": "filtered",
        }
        assert all(
            done.reply.ending == ending for word, ending in endings.items() if word in row["id"]
        )
