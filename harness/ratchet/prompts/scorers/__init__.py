"""Scores replies, and compares two prompts by their scores."""
