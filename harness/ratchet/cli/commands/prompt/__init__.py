"""Improve a prompt against your own labelled data.

\b
Example:
  ratchet prompt climb intent --candidates ideas/
"""
