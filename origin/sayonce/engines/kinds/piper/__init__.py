"""Piper, on this machine."""
