"""The steps from raw values to what a method sees, and the kinds of data that call for them."""
