"""Preprocessing and a method as one: how a fold is fitted, and the `Model` that results."""
