"""Shows links, and the evidence for them, in a terminal and on a page."""
