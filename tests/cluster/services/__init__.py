"""Real servers for tests, one module each. They listen on free loopback ports, and keep their data in a new folder."""
