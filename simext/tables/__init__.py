"""Matching and grouping the rows of tables."""
