"""The smallest track that does all a track must: word lists, scored by how many gold words they hold."""
