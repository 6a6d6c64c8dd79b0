"""Runs code that nobody has reviewed. `process` starts it; the other modules run inside, on the standard library."""
