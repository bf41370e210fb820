"""The HTML report of a comparison, and its tables and figures as files."""
