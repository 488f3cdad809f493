"""Ways to get a file or a message to its recipient. Each makes one attempt, and raises if it fails."""
