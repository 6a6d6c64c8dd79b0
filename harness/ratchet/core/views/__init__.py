"""Shows changes, receipts and audits in a terminal or on a page. Nothing is decided here."""
