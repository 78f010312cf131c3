"""Figures as text, Markdown, HTML, XML and CSV.

A renderer is given values, and draws them. It computes no figure, and opens no journal.
"""
