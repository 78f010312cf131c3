"""The providers' own record of what they were asked, what they served and what it cost."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal


@dataclass
class Sale:
    """A request that reached a provider."""

    attempt: int
    """The position with which its id ends."""
    request: str
    call: object
    """The same for requests that one saved reply could answer."""
    copies: float
    """How many replies to that call may rightly be bought."""
    fault: str | None
    is_batched: bool = False
    case_limit: tuple | None = None
    """Whose it is, and its amount in microdollars."""

    cost: Decimal = Decimal(0)
    tokens: int = 0
    tells_cost: bool | None = False
    """Its reply is whole, and has its usage. None where readers may rightly differ."""
    is_finished: bool = False
    """Its reply has been delivered, or is kept for collection, and no crash has lost it."""
    subject: tuple | None = None
    """What it answers or grades."""
    said: object = None
    """The answer or the verdict. None if it gave nothing that can be used."""

    number: int = 0
    second: float = 0
    """Since its run began."""
    was_on_disk: bool = True
    was_bought_already: bool = False


class Bill:
    def __init__(self, disk):
        self.sales = []
        self._by_call = defaultdict(list)
        self._disk = disk

    def add(self, sale):
        self.sales.append(sale)
        sale.number = len(self.sales)
        sale.second = asyncio.get_running_loop().time()
        # A crash at this instant must find the attempt on disk.
        sale.was_on_disk = sale.attempt <= self._disk.durable
        earlier = self._by_call[sale.call]
        sale.was_bought_already = sum(each.is_finished for each in earlier) >= sale.copies
        earlier.append(sale)
        return sale

    def numbered(self, number):
        return self.sales[number - 1]

    def total(self):
        return sum((sale.cost for sale in self.sales), Decimal(0))

    def lose_unsaved_replies(self, ledger):
        """After a crash. Whether a reply was on its way to the disk, only the journal can tell."""
        for sale in self.sales:
            entry = ledger.entries.get(sale.attempt)
            if not sale.is_batched and not (entry and entry.completed):
                sale.is_finished = False


def attempt_in(request_id):
    return int(request_id.rpartition("-")[2])
