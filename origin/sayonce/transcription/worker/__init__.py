"""A process that holds one model, and its callers' audio. The gateway never imports this."""
