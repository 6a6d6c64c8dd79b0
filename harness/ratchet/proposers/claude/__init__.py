"""Proposers that ask Claude. Only `dispatch` imports the SDK, which takes a second."""
