"""Checks on the values for what could overturn a conclusion. Names may suggest; values decide."""
