"""The evidence that needs no gold: whether two sources say the same of the same records, or at least look alike."""
