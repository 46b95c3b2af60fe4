"""Decides whether results agree with a hypothesis. It never imports `diagnosis`."""
