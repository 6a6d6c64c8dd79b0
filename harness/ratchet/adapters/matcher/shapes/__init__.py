"""The ways in which a table could be reshaped before its columns are matched."""
