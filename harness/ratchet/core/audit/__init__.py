"""Tells which commits have a receipt, and whether a receipt's figures are true."""
