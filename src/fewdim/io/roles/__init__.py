"""A grid's rows and columns to samples, labels, variables and metadata."""
