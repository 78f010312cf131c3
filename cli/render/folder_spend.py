"""The ledger of a folder of journals."""

from collections.abc import Iterator, Sequence

from ...engine.queries.folder_spend import Copy, FolderSpend
from ...projections.formatting import counted
from . import words
from .layout.blocks import GAP, Block, Paragraph
from .spend import spend_blocks, spend_table


def folder_spend_blocks(spend: FolderSpend) -> list[Block]:
    blocks = spend_blocks(spend)
    blocks.append(Paragraph(_journals_counted(spend), "title", lead="journals"))
    blocks += copy_paragraphs(spend.copies)
    blocks += [Paragraph(text, "warn", lead="warning ") for text in _unmetered_notes(spend)]
    if spend.simulated_total.simulated:
        title = Paragraph(words.marked("In no figure above", simulated=True), "title")
        blocks += [GAP, title, spend_table(spend.simulated_total)]
    return blocks


def _journals_counted(spend: FolderSpend) -> str:
    text = f"{len(spend.journals):,} counted"
    if spend.unreadable:
        return f"{text}; the figures leave out {len(spend.unreadable):,} that could not be read"
    return text


def copy_paragraphs(copies: Sequence[Copy]) -> list[Paragraph]:
    return [Paragraph(_about_copy(copy), "title", lead="copy    ") for copy in copies]


def notes_beside_csv(spend: FolderSpend) -> list[str]:
    """What its rows have no place for."""
    return [*map(_about_copy, spend.copies), *_unmetered_notes(spend)]


def _about_copy(copy: Copy) -> str:
    shared = counted(copy.shared_attempts, "shared attempt")
    if not copy.of_is_original:
        return f"{copy.of} and {copy.journal} began as one journal: {shared} counted once."
    text = f"{copy.journal} is a copy of {copy.of}: {shared} counted once"
    if copy.own_attempts:
        return f"{text}, and {copy.own_attempts:,} of its own added."
    return f"{text}."


def _unmetered_notes(spend: FolderSpend) -> Iterator[str]:
    for journal in spend.journals:
        if journal.unmetered:
            names = ", ".join(f'"{name}"' for name in journal.unmetered)
            yield f"{journal.journal}: the cost of {names} was {words.NOT_MEASURED}."
