"""Comparisons and decisions in which labels correct a judge."""
