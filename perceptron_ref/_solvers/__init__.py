"""Fast code whose result is proved, tested equal to proved code, or verified."""
