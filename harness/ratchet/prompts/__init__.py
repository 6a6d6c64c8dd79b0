"""The prompt track: searches for a better prompt on train, and tests it once on held-out data."""
