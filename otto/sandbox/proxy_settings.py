"""What tells a job's programs to use the proxy."""

DIRECT = "localhost,127.0.0.1,::1"


def proxy_variables(port: int, direct: str = DIRECT) -> dict[str, str]:
    """What makes programs use the proxy."""
    url = f"http://127.0.0.1:{port}"
    lower = {"http_proxy": url, "https_proxy": url, "no_proxy": direct}
    return lower | {name.upper(): value for name, value in lower.items()} | {"NODE_USE_ENV_PROXY": "1"}
