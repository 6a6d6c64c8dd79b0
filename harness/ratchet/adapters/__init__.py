"""The adapter track: reads a partner's file, fills the schema's fields, and scores the result."""
