"""The links track: which records of the sources are one entity, and what its merged record says."""
