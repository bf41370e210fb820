"""Linear discriminant analysis, and the stepwise search over its variables."""
