"""The report's sections, as blocks that the terminal, Markdown and HTML share."""
