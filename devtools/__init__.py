"""What the tests, the load tests and the Worker's tools share: installing programs, and running them."""
