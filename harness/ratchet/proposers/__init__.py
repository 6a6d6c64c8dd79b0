"""Whoever suggests edits. Nothing here knows of gold, receipts or git."""
