"""Right records that a person gives with `--example`. They are an instruction, and never count as gold."""
