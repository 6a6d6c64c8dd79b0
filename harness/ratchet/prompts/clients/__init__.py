"""Gets replies from the model that follows the prompt, through a cache and within a budget."""
