"""Ratchet lands a change to an adapter or a prompt only on evidence that its proposer does not control."""

__version__ = "0.1.0"
