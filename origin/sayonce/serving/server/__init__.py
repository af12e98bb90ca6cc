"""The HTTP server. Everything that extends uvicorn is here, since its classes are not a stable interface."""
