"""`ratchet mcp`: lets any agent propose, and tells it nothing that derives from gold."""
