"""Views of changes, evaluations and receipts, for a terminal or a page. Nothing is computed here."""
