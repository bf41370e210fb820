"""Arrays in, arrays out: the numerical routines behind the estimators."""
