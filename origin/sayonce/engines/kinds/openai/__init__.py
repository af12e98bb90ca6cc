"""OpenAI, or a server that copies it."""
