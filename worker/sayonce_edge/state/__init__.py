"""What an edge reads from the store, so that it can answer without the origin."""
