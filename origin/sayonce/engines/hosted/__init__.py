"""What the engines behind an HTTP API share."""
