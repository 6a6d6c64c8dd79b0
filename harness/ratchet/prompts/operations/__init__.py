"""What the `ratchet prompt` commands do."""
