"""Readers for the tables and corpora of users. `retally.load` is the way in."""
