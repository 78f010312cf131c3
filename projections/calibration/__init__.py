"""Graders measured against labels."""
