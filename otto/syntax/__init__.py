"""Reads source files with tree-sitter. It runs nothing, and works on bytes, so no encoding matters."""
