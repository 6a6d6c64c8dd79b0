"""The record of each attempt."""
