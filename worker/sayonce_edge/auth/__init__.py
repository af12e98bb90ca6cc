"""Who is calling, what they may ask, and how often."""
