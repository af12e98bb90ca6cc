"""A request's life at the edge. Start with `lookup`."""
