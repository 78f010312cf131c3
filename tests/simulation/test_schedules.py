"""A few schedules on each path. tests/benchmarks/schedules.py plays as many as are wanted."""

from itertools import pairwise

import pytest

from support.simulation.paths import PATHS, schedule_of
from support.simulation.schedule import Kind, Run, Step
from support.simulation.world import World, play


def seeds_for(path):
    is_dear = "stops" in path or "budget" in path
    return range(1 if is_dear else 3)


@pytest.mark.parametrize("path", PATHS)
def test_the_six_promises_hold_after_each_step(path):
    for seed in seeds_for(path):
        play(schedule_of(path, seed))


def test_work_is_finished_after_a_wait_for_a_batch_that_was_never_created():
    play(schedule_of("budget+any", 101641))


def test_a_seed_repeats_its_schedule_to_the_last_call():
    def sales():
        world = play(schedule_of("budget+tools+meter", 1))
        return [member.bill.sales for member in world.members]

    assert sales() == sales()


def test_checkpoints_are_loaded_unless_none_is_saved(tmp_path):
    world = World(tmp_path, [Kind()])
    world.take(Step([Run(cases=1)]))
    assert not world.checkpoints_loaded
    world.take(Step([Run(cases=2)], checkpoint_every=3))
    assert world.checkpoints_loaded


def test_a_batch_is_polled_after_a_second_and_then_backs_off_to_a_minute(tmp_path):
    world = World(tmp_path, [Kind(batches=True)])
    provider = world.members[0].batch_provider
    provider.seconds_to_run = (400,)
    world.take(Step([Run(cases=1)]))
    looks = [0, *provider.looks[: len(provider.looks) // 2]]
    waits = [round(later - earlier) for earlier, later in pairwise(looks)]
    assert waits == sorted(waits)
    assert (waits[0], waits[-2:]) == (1, [60, 60])


def test_tokens_a_minute_are_kept(tmp_path):
    world = World(tmp_path, [Kind()])
    world.take(Step([Run(cases=20, concurrency=32, tokens_a_minute=3000)]))
    (member,) = world.members
    assert member.is_done()
    judged = [sale for sale in member.bill.sales if sale.subject[0] == "judge"]

    def tokens_in_the_minute_from(start):
        return sum(sale.tokens for sale in judged if start <= sale.second < start + 59.9)

    busiest = max(tokens_in_the_minute_from(sale.second) for sale in judged)
    assert 2000 < busiest <= 3000 < sum(sale.tokens for sale in judged)
