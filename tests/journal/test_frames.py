from evalledger.journal import frames

CONTENT = b"".join(b"line %d\n" % number for number in range(200))


def test_a_frame_is_read_whatever_follows_it():
    frame = frames.compress(CONTENT)
    assert frame.startswith(frames.FRAME_START)
    assert frames.decompress(frame + frames.compress(b"next") + b"junk") == CONTENT


def test_a_frame_that_is_cut_short_gives_nothing():
    frame = frames.compress(CONTENT)
    assert {frames.decompress(frame[:length]) for length in range(len(frame))} == {None}


def test_no_flipped_bit_gives_other_content():
    frame = frames.compress(CONTENT)
    for bit in range(8 * len(frame)):
        damaged = bytearray(frame)
        damaged[bit // 8] ^= 1 << bit % 8
        assert frames.decompress(bytes(damaged)) in (None, CONTENT)
