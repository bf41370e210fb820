"""A file's bytes to a `Grid` of named columns."""
