"""An index of rows, and its file."""

from simext._index.index import Index

__all__ = ["Index"]
