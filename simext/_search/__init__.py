"""Searching matrices, and what is made of the results."""
