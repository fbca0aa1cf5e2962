"""Stand-ins for GitHub, an agent and a model, shared by the demo and the tests."""
