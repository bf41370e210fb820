"""Nested validation of the methods, and what may be concluded from it."""
