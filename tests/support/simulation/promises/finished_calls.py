"""Promise 3: a finished call is never bought again, and a finished tool never runs again."""

from evalledger.journal.events import ToolFinished, ToolStarted
from support.conversations import question_in


def check(seen):
    for sale in seen.member.sold_now:
        assert not sale.was_bought_already, "promise 3: a finished call is never bought again"
        if sale.is_finished and not sale.is_batched:
            assert seen.entries[sale.attempt].completed, "promise 3: a delivered reply is saved"
    _check_tools(seen)
    _check_what_programs_got(seen)


def _check_tools(seen):
    acts = seen.member.acts
    assert len(acts) <= len(seen.events(ToolStarted)), "promise 3: a tool is on disk before it runs"
    if earlier := seen.earlier:
        finished = {event.result for event in earlier.events(ToolFinished)}
        assert finished.isdisjoint(acts[earlier.acts :]), "promise 3: a finished tool runs once"


def _check_what_programs_got(seen):
    member = seen.member
    given = set()
    for receipt in seen.new_receipts:
        if receipt.reply is None:
            continue
        sale = member.bill.numbered(receipt.reply)
        completed = seen.entries[sale.attempt].completed
        assert completed and completed <= receipt.durable_at_end, (
            "promise 3: a reply is on disk before its end is passed on"
        )
        assert question_in(sale.request.encode()) == receipt.question, (
            "promise 3: a reply is its own request's"
        )
        assert (receipt.booking, receipt.reply) not in given, (
            "promise 3: a request sent twice is two calls"
        )
        given.add((receipt.booking, receipt.reply))
        assert member.run.replays or sale.number > member.sold_before, (
            "promise 3: only a replay replays"
        )

    bodies = {}
    for receipt in member.receipts:
        if receipt.reply and receipt.is_tidy:
            first = bodies.setdefault(receipt.reply, receipt.body)
            assert receipt.body == first, "promise 3: a replay has the same bytes"
