"""The origin's routes. They answer only what an edge has signed."""
