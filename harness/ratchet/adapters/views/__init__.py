"""Shows the adapter track's evidence in a terminal or on a page."""
