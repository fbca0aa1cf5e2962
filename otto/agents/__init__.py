"""Coding agents, and the sandbox that they and the gates run in."""
