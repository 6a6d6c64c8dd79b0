"""A field's rule: its options, how it converts cells, and how it is fitted to a column."""
