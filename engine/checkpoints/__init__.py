"""Checkpoints: folds that were saved, so that only the events after them are folded again.

A checkpoint is a cache. It is tied to a position, that position's hash and the code that folded it,
and any that does not fit is passed over. Each part is a file of its own, read only when needed:

    totals    the state without its rows
    state     the whole state
    standing  the progress and the history that `status` shows
    window    the cases that a run is working on, and the tally of the others
    report    the report of a finished experiment
    requests  where each request is in a meter's journal, for `--replay`
    budget    the fold of a shared budget's journal
"""
