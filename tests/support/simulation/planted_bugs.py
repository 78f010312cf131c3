"""Bugs to plant in the product, to show that the checks can fail. Each takes a patcher."""

from msgspec.structs import replace

from evalledger.engine.checkpoints import parts, views
from evalledger.engine.endpoints.endpoint import Hold
from evalledger.engine.meter.gate import CallGate
from evalledger.engine.meter.relay import Relay
from evalledger.engine.paying.admission import Admission
from evalledger.engine.paying.batches import finding
from evalledger.engine.paying.caller import Caller
from evalledger.engine.paying.recorder import Recorder
from evalledger.engine.paying.sharing import settling
from evalledger.engine.paying.sharing.reports import Reports
from evalledger.engine.providers import completion
from evalledger.engine.providers.streams.passing import Passing
from evalledger.engine.runner.stopping.stopping_source import StoppingSource
from evalledger.engine.work.grading import judge_prompt, verdicts
from evalledger.engine.work.metered.execution import Execution
from evalledger.journal import Journal
from evalledger.journal.events import AttemptAbandoned, Exchange
from evalledger.projections.folds.budget import Amount
from evalledger.projections.folds.ledger import EntryChange, Ledger
from evalledger.projections.folds.shared_budget import Member
from evalledger.projections.folds.texts import Texts
from evalledger.projections.grades import scores
from evalledger.projections.views.details import answer_detail
from evalledger.projections.views.warnings import ledger as ledger_warnings
from evalledger.projections.views.window import Window, is_ordinary

# Any run.


def send_before_the_commit(patch):
    durable = Recorder.durable

    async def only_outside_attempts(recorder, *arguments, **keys):
        if not any(entry.outcome == "open" for entry in recorder.state.ledger.entries.values()):
            await durable(recorder, *arguments, **keys)

    patch.setattr(Recorder, "durable", only_outside_attempts)


def release_an_unknown_hold(patch):
    apply = Ledger.apply

    def releasing(ledger, record):
        change = apply(ledger, record)
        if isinstance(record.event, AttemptAbandoned):
            ledger.entries[record.event.attempt] = replace(change.after, outcome="void")
            return EntryChange(change.before, ledger.entries[record.event.attempt])
        return change

    patch.setattr(Ledger, "apply", releasing)


def check_after_the_call(patch):
    passed_by = Admission.limit_passed_by
    least = {"arm": Amount(usd=1, calls=1)}
    patch.setattr(Admission, "limit_passed_by", lambda admission, _: passed_by(admission, least))


def fail_an_unreadable_verdict(patch):
    read = verdicts.read_verdict

    def guessing(kind, *rest):
        return read(kind, *rest) or verdicts.Verdict("", score=0.0, winner="tie")

    patch.setattr(judge_prompt, "read_verdict", guessing)


def count_an_ungraded_case_as_failed(patch):
    case_rate = scores.case_rate
    patch.setattr(scores, "case_rate", lambda row: case_rate(row) or 0.0)


def keep_quiet_about_unknown_costs(patch):
    patch.setattr(ledger_warnings, "_about_missing_costs", lambda *_: ())


def fold_what_is_not_journaled(patch):
    append = Recorder.append

    def leaking(recorder, event, *rest):
        record = append(recorder, event, *rest)
        entries = recorder.state.ledger.entries
        if record.position in entries:
            entries[record.position] = replace(entries[record.position], retry=True)
        return record

    patch.setattr(Recorder, "append", leaking)


# The meter, and cut streams.


def end_a_reply_before_the_commit(patch):
    async def hasty(caller, call, gate, reservation):
        caller._prepare(call.endpoint, call.purpose.role)
        return await caller._attempt(call, caller._rate_limits[call.endpoint], reservation, gate)

    patch.setattr(Caller, "relay", hasty)


def give_up_a_call_at_a_hang_up(patch):
    respond = Relay.respond

    async def giving_up(relay, request, call):
        try:
            return await respond(relay, request, call)
        finally:
            relay.to_journal = lambda _: Exchange(error="nobody is reading it")

    patch.setattr(Relay, "respond", giving_up)


def leave_the_hold_out_of_a_case_limit(patch):
    has_room = CallGate.has_room
    patch.setattr(CallGate, "has_room", lambda gate, _: has_room(gate, Hold(0, 0)))


def end_a_cut_stream_tidily(patch):
    patch.setattr(Passing, "is_whole", lambda *_: True)


def take_a_cut_stream_as_unbilled(patch):
    is_unbilled = completion._is_surely_unbilled

    def or_cut(endpoint, exchange):
        return is_unbilled(endpoint, exchange) or bool(exchange.status and exchange.error)

    patch.setattr(completion, "_is_surely_unbilled", or_cut)


def keep_an_answer_made_around_an_outage(patch):
    patch.setattr(Execution, "outage", lambda _: None)


# Tool loops, batches and early stops.


def run_a_finished_tool_again(patch):
    patch.setattr(Texts, "tool_result", lambda *_: None)
    patch.setattr(answer_detail, "tool_run_details", lambda *_: [])  # It reads them too.


def give_up_a_batch_too_soon(patch):
    patch.setattr(finding, "SECONDS_TO_APPEAR", 0)


def look_without_waiting_for_slow_cases(patch):
    patch.setattr(StoppingSource, "_take_due_looks", lambda each: each._take_looks(each._next))


def buy_far_beyond_the_stop(patch):
    patch.setattr(StoppingSource, "_limit", property(lambda source: source._needed))


# A shared budget.


def count_only_what_was_reported(patch):
    patch.setattr(Member, "spare", property(lambda _: 0))


def free_what_a_crash_left_open(patch):
    def settled_only(_state, _run, membership):
        return {day: replace(use, held=0) for day, use in membership.days.items()}

    patch.setattr(settling, "_days_of", settled_only)


def count_a_collected_batch_as_held(patch):
    patch.setattr(Reports, "collected", lambda _: {})


# Checkpoints.


def trust_another_journals_checkpoint(patch):
    patch.setattr(Journal, "has", lambda *_: True)


def trust_another_versions_checkpoint(patch):
    patch.setattr(parts, "code_version", lambda: "another")


def keep_a_report_after_its_results_changed(patch):
    patch.setattr(views, "unchanged_since", lambda _: 1)


def load_a_state_without_its_saved_calls(patch):
    state_from = parts.state_from

    def forgetful(pieces):
        state = state_from(pieces)
        state.saved_calls.replies.clear()
        return state

    patch.setattr(parts, "state_from", forgetful)


def leave_a_window_behind_its_run(patch):
    patch.setattr(
        Window, "follow", lambda _, records: all(is_ordinary(each.event) for each in records)
    )
