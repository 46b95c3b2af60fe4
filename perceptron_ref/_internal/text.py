"""Counts and users' text in messages."""

from decimal import Decimal


def format_count(count: int, noun: str) -> str:
    """Return '1 row' or '2,000 rows'."""
    return f"{Decimal(count):,} {noun}{'' if count == 1 else 's'}"


def escape_text(text: str) -> str:
    r"""Replace control characters, so that a user's text cannot command a terminal.

    >>> print(escape_text("a\x1b[2J\n"))
    a\x1b[2J\n
    """
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
