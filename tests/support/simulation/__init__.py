"""The real engine and real LMDB, under a virtual clock and providers that keep their own bill.

    paths        A path and a seed give a schedule: some members, and the steps that they take
    world        In each step, every member makes one run, all at once
    member       An `experiment`, or a `meter` with programs. It has a `disk` and a `bill`.
    *provider    They answer in place of the network, go wrong at random, and note each sale
    checkpoints  They are saved every few events, and then deleted, damaged or made stale
    promises/    After each step, every member's journal is held against its bill

The providers only take notes, since the engine would catch anything that they raised.
"""
