"""Coding agents: one file for each, and the gateway to their models."""
