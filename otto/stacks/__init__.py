"""How a project is installed and tested. Nothing here runs a command. See docs/stacks.md."""
