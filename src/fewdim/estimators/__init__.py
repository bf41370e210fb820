"""The scikit-learn classes: they validate, call the core and keep its results."""
