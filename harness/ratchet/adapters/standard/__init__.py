"""The standard that a person approved for a source, and how a delivery is held to it."""
