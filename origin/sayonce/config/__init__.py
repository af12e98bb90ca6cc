"""`sayonce.toml`: its settings, and reading them."""
