"""The append-only, hash-chained record of an experiment."""

from .errors import JournalError
from .events import Record
from .money import Usd
from .store import Journal

__all__ = ["Journal", "JournalError", "Record", "Usd"]
