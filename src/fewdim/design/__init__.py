"""How a study's rows depend on each other, and all that follows from it."""
