"""The Azure Speech engine."""
