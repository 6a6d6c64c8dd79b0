"""Turns a delivery into canonical records."""
