"""PLS-DA for many fits at once, and the elimination of its variables."""
