"""A partner's files as an adapter reads them, in as few passes as the cache allows."""
