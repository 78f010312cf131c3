from msgspec.structs import astuple

from evalledger.projections.views.spending.timeline import Interruption, Timeline, timeline
from support.records import Records, usd_limit


def points(records):
    """Each as attempts, then in cents what is settled, that with the unknown, and the limit."""
    found = []
    for point in timeline(records).points:
        attempts, *dollars = astuple(point)
        found.append((attempts, *[None if each is None else each * 100 for each in dollars]))
    return found


def test_there_is_no_timeline_before_the_first_run():
    records = Records()
    records.set_limits(usd_limit(50))
    assert timeline(records) == Timeline(points=[], interruptions=[])


def test_there_is_a_point_at_the_start_and_one_as_each_attempt_ends():
    records = Records.running(limits=[usd_limit(50)])
    first, second, third = records.start(), records.start(), records.start()
    records.start()
    records.settle(second, 3)
    records.void(third)
    records.answer("old", "a")
    records.settle(first, 4)
    assert points(records) == [(0, 0, 0, 50), (1, 3, 3, 50), (2, 3, 3, 50), (3, 7, 7, 50)]


def test_a_lost_or_abandoned_attempt_adds_its_hold_to_the_upper_line_only():
    records = Records.running()
    records.pay(3)
    records.lose(records.start(10))
    records.abandon(records.start(20))
    records.pay(1)
    assert points(records)[2:] == [(2, 3, 13, None), (3, 3, 33, None), (4, 4, 34, None)]


def test_reconciling_turns_a_hold_into_a_cost_and_ends_no_further_attempt():
    records = Records.running()
    first, second = records.start(10), records.start(20)
    records.lose(first)
    records.lose(second)
    records.reconcile(first, 4)
    assert points(records)[-2:] == [(2, 0, 30, None), (2, 4, 24, None)]


def test_reconciling_ends_an_open_attempt_and_replaces_a_cost_on_record():
    records = Records.running()
    attempt = records.start(10)
    records.reconcile(attempt, 4)
    records.reconcile(attempt, 6)
    assert points(records)[1:] == [(1, 4, 4, None), (1, 6, 6, None)]


def test_unpriced_attempts_end_but_add_nothing():
    records = Records.running()
    records.pay(None)
    records.lose(records.start(None))
    assert points(records)[-1] == (2, 0, 0, None)


def test_a_change_of_the_lifetime_dollar_limit_is_a_point_and_of_another_limit_is_not():
    records = Records.running(limits=[usd_limit(5)])
    records.pay(3)
    records.set_limits(usd_limit(9))
    records.set_limits(usd_limit(1, "per_run"), usd_limit(9))
    records.set_limits()
    assert points(records)[1:] == [(1, 3, 3, 5), (1, 3, 3, 9), (1, 3, 3, None)]


def with_attempts(number):
    records = Records.running()
    for _ in range(number):
        records.pay(1)
    return records


def test_fewer_than_400_points_are_all_kept():
    assert [point[0] for point in points(with_attempts(398))] == list(range(399))


def test_more_are_thinned_evenly_and_the_last_is_kept():
    assert [point[0] for point in points(with_attempts(399))] == [*range(0, 399, 2), 399]
    assert points(with_attempts(800))[-3:] == [(n, n, n, None) for n in (795, 798, 800)]


def test_thinning_keeps_the_point_where_the_limit_changed():
    records = with_attempts(400)
    records.set_limits(usd_limit(900))
    for _ in range(3):
        records.pay(1)
    assert points(records)[-4:] == [
        (400, 400, 400, None),
        (400, 400, 400, 900),
        (401, 401, 401, 900),
        (403, 403, 403, 900),
    ]


def test_a_pause_or_crash_is_marked_at_the_attempts_that_had_ended_by_then():
    records = with_attempts(2)
    records.pause("Out of money.")
    records.start_run()
    records.pay()
    cut_off = records.start()
    records.abandon(cut_off)
    records.start_run()
    records.pay()
    records.finish()
    assert timeline(records).interruptions == [
        Interruption(2, "pause", "Out of money."),
        Interruption(4, "crash", "Run 2 ended without warning."),
    ]


def test_the_last_run_has_not_crashed_while_a_writer_holds_the_lock():
    records = with_attempts(1)
    records.start_run()
    records.pay()
    assert [mark.attempts for mark in timeline(records, running=True).interruptions] == [1]
    assert [mark.attempts for mark in timeline(records).interruptions] == [1, 2]
