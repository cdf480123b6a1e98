"""Functions that run in the peers' environment, and so import nothing of cibr."""
