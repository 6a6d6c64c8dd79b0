"""Decides whether one prompt is better than another. It knows nothing of proposers, of gold paths or of git."""
