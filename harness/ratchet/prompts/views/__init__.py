"""Shows the prompt track's evidence in a terminal or on a page."""
