"""Makes one record of each entity."""
