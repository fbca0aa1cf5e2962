"""PyGithub behind one narrow protocol: the only code that knows the wire."""
