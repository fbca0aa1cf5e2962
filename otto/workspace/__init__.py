"""GitPython: the mirror, working copies, the one push and the lease."""
