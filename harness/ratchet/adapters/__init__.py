"""The adapter track: reading a partner's file, filling the schema's fields, and scoring the result."""
