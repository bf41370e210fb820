"""Exact nearest neighbours, their votes, and the spaces in which they are sought."""
