"""Engines make speech. Each is in `kinds/`, and builds on `interface.py`, `hosted/` or `local/`."""
