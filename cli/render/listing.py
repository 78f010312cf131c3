"""The list of experiments."""

from typing import TYPE_CHECKING

from . import words
from .folder_spend import copy_paragraphs
from .layout.blocks import GAP, Block, Paragraph, TextTable

if TYPE_CHECKING:
    from ...engine.queries.listing import Listing


def listing_blocks(listing: "Listing") -> list[Block]:
    if listing.unreadable and not listing.experiments:
        return [Paragraph("No journal here could be read.")]
    if not listing.experiments:
        return [Paragraph("No experiment has been run here. Try `evalledger demo`.")]
    rows = [
        [experiment.journal, experiment.state, words.spent(experiment.spend)]
        for experiment in listing.experiments
    ]
    blocks: list[Block] = [
        TextTable(["journal", "state", "spend"], rows),
        GAP,
        Paragraph(words.spent(listing.total), "title", lead="total"),
    ]
    if listing.simulated_total.simulated:
        blocks.append(Paragraph(words.spent(listing.simulated_total), "title", lead="total"))
    return [*blocks, *copy_paragraphs(listing.copies)]
