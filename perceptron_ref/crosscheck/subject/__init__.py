"""Calls the code under test: loading, adapters, seeding, timeouts, processes and protocols."""
