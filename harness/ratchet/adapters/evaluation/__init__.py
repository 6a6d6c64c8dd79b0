"""Scores adapters, finds their gaps, and judges a change to them."""
