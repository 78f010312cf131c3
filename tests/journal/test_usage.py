from evalledger.journal.usage import Usage

# Each count has a digit of its own, so a sum shows which were added.
USAGE = Usage(
    input=200_000, cache_read=30_000, cache_write=4000, cache_write_1h=500, output=60, reasoning=7
)


def test_all_input_has_cache_reads_and_writes_and_counts_a_one_hour_write_once():
    assert USAGE.all_input == 234_000


def test_the_total_counts_reasoning_once():
    assert USAGE.total == 234_060
