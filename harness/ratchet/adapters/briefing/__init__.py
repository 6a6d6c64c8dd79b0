"""Decides what a model is told about a source."""
