"""An HTTP client that keeps to the operator's proxy and certificates, as the CLIs themselves would."""

import os
from urllib.parse import urlsplit

import httpx2

from otto.model.errors import Outage

EXTRA_CERTIFICATES = ("NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CODEX_CA_CERTIFICATE")
TIMEOUT = httpx2.Timeout(900, connect=30)  # a model may think for minutes before its first word


def open_client(url: str) -> httpx2.Client:
    trusted = httpx2.create_ssl_context()
    for name in EXTRA_CERTIFICATES:
        if path := os.environ.get(name):
            try:
                trusted.load_verify_locations(path)
            except OSError as error:
                raise Outage(f"{name} does not name a file of certificates: {error}.") from None
    is_local = urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")
    try:
        return httpx2.Client(verify=trusted, trust_env=not is_local, timeout=TIMEOUT)
    except (ValueError, ImportError, httpx2.InvalidURL):
        raise Outage("Otto cannot use the proxy in HTTPS_PROXY or ALL_PROXY. Give an http:// URL.") from None
