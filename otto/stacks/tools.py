"""Package managers that a machine may lack. Setup takes them from their registry into the private home."""


def from_pypi(tool: str) -> str:
    """Unless it is there. Made from the home, since a `.python-version` may name a Python that is missing."""
    install = f"python3 -m venv .tools/{tool} && .tools/{tool}/bin/pip install -q {tool}"
    link = f"mkdir -p .local/bin && ln -s ~/.tools/{tool}/bin/{tool} .local/bin"
    return f"(cd && {tool} --version || ({install} && {link}))"


def from_npm(package: str) -> str:
    """Always, since one version of these tools often cannot read the lock file of another."""
    return f"(cd && npm install --global --prefix ~/.local {package})"
