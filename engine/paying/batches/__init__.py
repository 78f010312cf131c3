"""Calls that go in batches. Each item is an ordinary attempt, with a hold of its own.

    AttemptStarted for each item -> upload -> BatchSending (durable) -> create -> BatchAccepted
        -> poll -> AttemptCompleted for each item -> BatchEnded

A crash before `BatchSending` leaves items that nobody can have billed. A crash after it and before
`BatchAccepted` leaves a batch that may exist, and that has to be looked for. It is never simply
created again.
"""
