"""The forms that values are written in, each parsed in one place."""
