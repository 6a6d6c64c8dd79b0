"""Asks a person what the matcher cannot settle, and drafts again with each answer."""
