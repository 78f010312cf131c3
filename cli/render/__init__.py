"""Figures as text, Markdown, HTML, XML and CSV. Nothing here computes one."""
