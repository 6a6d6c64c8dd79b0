"""A partner's files seen through an adapter, read in as few passes as the cache allows."""
