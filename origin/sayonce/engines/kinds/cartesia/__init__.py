"""The Cartesia engine."""
