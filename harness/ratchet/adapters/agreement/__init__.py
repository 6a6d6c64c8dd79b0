"""Evidence that needs no gold: whether two sources agree on the records that they share, or at least look alike."""
