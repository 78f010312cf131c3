"""Paragraphs and tables, laid out for a terminal, as Markdown or as CSV."""
