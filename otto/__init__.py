"""Otto turns labelled GitHub issues into draft pull requests, and never merges."""
