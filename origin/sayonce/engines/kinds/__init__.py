"""The engines, and nothing else. Each is a file KIND.py, or a folder KIND/ that holds an engine.py."""
