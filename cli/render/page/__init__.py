"""The HTML pages: the report, and the page for labelling. `assets/` has their other files."""
