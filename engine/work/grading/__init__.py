"""Graders: checks, users' Python, rubric judges and the panel."""
