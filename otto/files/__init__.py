"""Walking and removing folders that an untrusted program could write. No link is ever followed."""
