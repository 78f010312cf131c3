"""Finds what an export calls each of the ledger's models.

One model has many names: claude-sonnet-4-6, "Claude Sonnet 4.6", and at a gateway
anthropic/claude-4.6-sonnet-20260217. A name that the export spells exactly as the ledger does is
taken first. Otherwise two names are one model's if they have the same words and numbers, and do not
give different dates. Nothing is matched for being only alike: gpt-5 is not gpt-5-mini.
"""

import re
from collections.abc import Collection, Iterable
from functools import cache

from msgspec import Struct

from ....projections.folds.ledger import Entry, Ledger

_NAME = re.compile(
    r"""
    (?P<folder> .* / | [^:]*:\s )?              # A gateway's folder, or "Anthropic: ".
    (?P<words> .+? )
    ( [-@\s(]+ (?P<date> 20\d\d -? \d\d -? \d\d ) \)? | -latest )?
    ( :[a-z]+ )?                                # A gateway's variant, such as ":online".
    """,
    re.VERBOSE | re.DOTALL,
)
# OpenAI bills ft:gpt-5:team::id as ft-gpt-5.
_FINE_TUNED = re.compile(r"ft:(?P<base>[^:]+):.*")


class _Model(Struct, frozen=True):
    words: tuple[str, ...]
    snapshot: str | None
    at_gateway: bool = False


@cache
def _model_named(name: str) -> _Model:
    plain = _FINE_TUNED.sub(r"ft-\g<base>", name.casefold())
    found = _NAME.fullmatch(plain)
    if found is None:
        return _Model((plain,), snapshot=None)
    words = re.split(r"[-_.\s]+", found["words"])
    if words[0] == "claude":
        # Its version goes before or after its size, and 4.0 is 4.
        version = [word for word in words if word.isdecimal() and word != "0"]
        words = [word for word in words if not word.isdecimal()] + version
    snapshot = found["date"].replace("-", "") if found["date"] else None
    return _Model(tuple(words), snapshot, at_gateway=found["folder"] is not None)


class ModelNames:
    def __init__(
        self, ledger: Ledger, entries: Collection[Entry], exported: Iterable[str | None]
    ) -> None:
        self._endpoints = ledger.endpoints
        self._exported = set(exported)
        self._last_served = {
            entry.endpoint: entry.served_model for entry in entries if entry.served_model
        }
        self._found: dict[tuple[str, str | None], list[str]] = {}
        self._joined: dict[str | None, set[str]] = {}
        """Where an attempt could be under any of several names, their rows make one total."""
        for entry in entries:
            self._join(self.exported_as(entry))

    def exported_as(self, entry: Entry) -> list[str]:
        """The export's names that could be this attempt's model."""
        key = entry.endpoint, entry.served_model
        if key not in self._found:
            self._found[key] = self._find(entry)
        return self._found[key]

    def name_for(self, entry: Entry) -> str | None:
        """The total that the attempt belongs in."""
        if names := self.exported_as(entry):
            return self.total_of(names[0])
        if None in self._exported:
            return None  # The rows that name no model stand for all the rest.
        endpoint = self._endpoints[entry.endpoint]
        return endpoint.name or endpoint.model

    def total_of(self, exported: str | None) -> str | None:
        if exported in self._joined:
            return " + ".join(sorted(self._joined[exported]))
        return exported

    def _join(self, names: list[str]) -> None:
        if len(names) < 2:
            return
        together = set(names)
        for name in names:
            together |= self._joined.get(name, set())
        for name in together:
            self._joined[name] = together

    def _find(self, entry: Entry) -> list[str]:
        endpoint = self._endpoints[entry.endpoint]
        # A lost reply names no served model, so it borrows the name that other replies gave.
        last_served = self._last_served.get(entry.endpoint)
        for name in (entry.served_model, endpoint.name, last_served, endpoint.model):
            if name and name in self._exported:
                return [name]

        known_as = filter(None, (entry.served_model or last_served, endpoint.name))
        models = [_model_named(name) for name in known_as]
        snapshot = next((model.snapshot for model in models if model.snapshot), None)
        for model in models:
            if names := self._spellings(model, snapshot):
                return names
        return []

    def _spellings(self, model: _Model, snapshot: str | None) -> list[str]:
        names: list[str] = []
        for name in sorted(filter(None, self._exported)):
            exported = _model_named(name)
            if model.at_gateway and not exported.at_gateway:
                continue  # That is the maker's own bill for it.
            dates_agree = snapshot is None or exported.snapshot in (None, snapshot)
            if exported.words == model.words and dates_agree:
                names.append(name)
        return names
