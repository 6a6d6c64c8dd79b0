"""Warnings of fields whose values are probably wrong although they convert. `checking` gives them all."""
