"""`ratchet work`: many cycles under one scope and one budget, with nobody watching."""
