"""What tells a job's programs to use the proxy. None of it may print a word, since tests compare output."""

import shlex
import sys

DIRECT = "localhost,127.0.0.1,::1"
# With it Node 22 prints a warning and Node 24 swaps its HTTP agents, so tests get it only where they need it.
NODE_USES_THE_PROXY = {"NODE_USE_ENV_PROXY": "1"}


def proxy_variables(port: int, direct: str = DIRECT) -> dict[str, str]:
    url = f"http://127.0.0.1:{port}"
    usual = {"http_proxy": url, "https_proxy": url, "no_proxy": direct}
    java = _java_options(port, direct)
    return {
        **usual,
        **{name.upper(): value for name, value in usual.items()},
        # These ignore the usual ones. JAVA_TOOL_OPTIONS would reach every JVM, but each would announce it.
        "YARN_HTTP_PROXY": url,
        "YARN_HTTPS_PROXY": url,
        "MAVEN_OPTS": " ".join([*java, "-Daether.connector.http.useSystemProperties=true"]),
        "GRADLE_OPTS": shlex.join(java),  # its script reads them as shell
    }


def _java_options(port: int, direct: str) -> list[str]:
    options = [
        f"-D{scheme}.{name}={value}"
        for scheme in ("http", "https")
        for name, value in (("proxyHost", "127.0.0.1"), ("proxyPort", port))
    ]
    options.append(f"-Dhttp.nonProxyHosts={direct.replace(',', '|')}")
    if sys.platform == "darwin":  # the sandbox there lets a JVM reach the loopback by IPv4 alone
        options.append("-Djava.net.preferIPv4Stack=true")
    return options
