"""The Google Cloud Text-to-Speech engine."""
