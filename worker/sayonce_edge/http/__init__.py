"""HTTP and WebSockets, in one shape that every host translates to and from."""
