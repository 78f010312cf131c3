from evalledger.projections.views.progress import RunProgress
from support.records import Records, cents, usd_limit, vote


class Watched(Records):
    """Gives each record to a run's progress, as the engine does."""

    progress = None

    def watch(self, **planned):
        self.progress = RunProgress(self.state, planned)
        return self.progress

    def add(self, event):
        position = super().add(event)
        if self.progress:
            self.progress.apply(self[-1])
        return position


def test_before_any_call_finishes_there_is_no_estimate_of_the_time_left():
    update = Watched.running().watch(arm=4, judge=0).update(seconds=5)
    assert (update.calls, update.seconds_left) == ({"arm": (0, 4)}, None)
    assert (update.limit_usd, update.share_of_limit, update.unpriced) == (None, None, False)


def test_the_time_left_supposes_that_calls_go_on_at_the_same_rate():
    records = Watched.running()
    progress = records.watch(arm=4, judge=6)
    records.pay()
    records.pay(role="judge")
    update = progress.update(seconds=3)
    assert (update.calls, update.seconds_left) == ({"arm": (1, 4), "judge": (1, 6)}, 12)


def test_a_call_is_finished_only_by_a_reply_and_its_later_attempts_are_retries():
    records = Watched.running()
    progress = records.watch(arm=2)
    records.void(records.start(call="x"))
    records.lose(records.start(call="x"))
    records.pay(call="x")
    records.start(call="y")
    update = progress.update(1)
    assert (update.calls, update.retries, update.in_flight) == ({"arm": (1, 2)}, 2, 1)


def test_calls_beyond_the_plan_stretch_it_whether_or_not_it_names_their_role():
    records = Watched.running()
    progress = records.watch(arm=1)
    records.pay()
    records.pay()
    records.pay(role="program")
    update = progress.update(6)
    assert (update.calls, update.seconds_left) == ({"arm": (2, 2), "program": (1, 1)}, 0)


def test_dollars_include_earlier_runs_and_counts_do_not():
    records = Watched.running(limits=[usd_limit(200)])
    records.pay(1)
    records.lose(records.start(2))
    orphan, job = records.start(4), records.start(8)
    records.start(16)
    progress = records.watch(arm=5)
    records.abandon(orphan)
    records.start_run()
    records.settle(job, 5)
    records.start(22)
    update = progress.update(1)
    assert (update.settled_usd, update.unknown_usd) == (cents(6), cents(6))
    assert (update.held_usd, update.in_flight) == (cents(38), 2)
    assert (update.limit_usd, update.share_of_limit) == (cents(200), 0.25)
    assert (update.calls, progress.settled_in_run) == ({"arm": (1, 5)}, cents(5))


def test_one_unpriced_attempt_marks_the_run_and_a_free_one_does_not():
    records = Watched.running(limits=[usd_limit(0)])
    progress = records.watch(arm=3)
    records.pay(0, hold=0)
    assert (progress.update(1).unpriced, progress.update(1).share_of_limit) == (False, None)
    records.pay(None)
    records.pay(1)
    assert progress.update(1).unpriced


def test_a_unit_is_ungraded_if_it_or_any_of_its_votes_has_no_result():
    records = Watched.running()
    progress = records.watch(arm=0)
    records.answer("old", "a")
    records.answer("old", "b", cause="refused")
    records.grade("old", "a", votes=(vote("x", 1.0), vote("y", "error")))
    update = progress.update(1)
    assert (update.units, update.ungraded) == (3, 2)


def test_an_open_attempt_with_no_price_holds_nothing():
    records = Watched.running()
    records.start(None)
    progress = records.watch(arm=2)
    records.start(None)
    assert (progress.update(1).held_usd, progress.update(1).in_flight) == (0, 2)
