"""A workspace's config, files, git repository and cache, and the errors that a user can act on."""
