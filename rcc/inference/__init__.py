"""What a user's question runs, from a prepared table to an answer."""
