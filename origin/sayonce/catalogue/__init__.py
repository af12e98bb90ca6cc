"""Catalogues: the prompts and templates that a team knows ahead, read from the file that it keeps them in."""

from sayonce.catalogue.reading import read
from sayonce.catalogue.rows import MAX_ROWS, Catalogue, Problem, Row, rows_at
from sayonce.text_files import Unreadable

__all__ = ["MAX_ROWS", "Catalogue", "Problem", "Row", "Unreadable", "read", "rows_at"]
