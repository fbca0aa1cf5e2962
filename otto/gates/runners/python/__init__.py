"""Hooks that are copied into the sandbox as `otto_hooks`. They need Python 3.8, and nothing of Otto's."""
