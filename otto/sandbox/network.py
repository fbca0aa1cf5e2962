"""Which hosts a job may reach. Nothing here connects."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

from otto.model.jobs import Hosts

Address = tuple[str, int]  # port 0 is any port

# The clouds' metadata services that are not at a link-local address.
METADATA = {"fd00:ec2::254", "fd20:ce::254", "100.100.100.200", "168.63.129.16"}


def parse(text: str) -> Address | None:
    """Read `host`, `host:port` or a URL, in one spelling. None if it is none of them."""
    text = text.strip()
    try:
        url = urlsplit(text if "://" in text else f"//{text}")
        host = (url.hostname or "").rstrip(".").encode("idna").decode()
        port = url.port or {"http": 80, "https": 443}.get(url.scheme, 0)
    except ValueError:
        return None
    return (host, port) if host and all(c.isalnum() or c in ".-_:*" for c in host) else None


def parse_all(texts: Iterable[str]) -> frozenset[Address]:
    return frozenset(filter(None, map(parse, texts)))


def authority(address: Address) -> str:
    host, port = address
    if ":" in host:
        host = f"[{host}]"
    return f"{host}:{port}" if port else host


def literal(host: str) -> IPv4Address | IPv6Address | None:
    """The address, if `host` is one and not a name."""
    with suppress(ValueError):
        ip = ip_address(host)
        return getattr(ip, "ipv4_mapped", None) or ip
    return None


def is_loopback(host: str) -> bool:
    ip = literal(host)
    return ip.is_loopback if ip else host == "localhost"


def is_local(host: str) -> bool:
    """Whether this is the machine itself or its link, where services trust whoever can connect."""
    if ip := literal(host):
        return ip.is_loopback or ip.is_link_local or ip.is_unspecified or str(ip) in METADATA
    return host == "localhost" or host.endswith(".localhost")


def _covers(name: str, host: str) -> bool:
    if name.startswith("*."):
        return host.endswith(name.removeprefix("*"))
    return host == name


@dataclass(frozen=True)
class NetworkRules:
    allowed: frozenset[Address] | None
    services: frozenset[Address]
    mirrors: frozenset[Address]

    @classmethod
    def of(cls, hosts: Hosts, services: frozenset[Address], mirrors: frozenset[Address]) -> "NetworkRules":
        return cls(None if hosts is None else parse_all(hosts), services, mirrors)

    @property
    def named(self) -> frozenset[Address]:
        """What may be local, because the operator or the policy gave its exact host and port."""
        given = self.services | self.mirrors | (self.allowed or frozenset())
        return frozenset((host, port) for host, port in given if port)

    @property
    def forwarded(self) -> frozenset[Address]:
        return self.services | {address for address in self.named if is_loopback(address[0])}

    def lists(self, target: Address) -> bool:
        """Asked before the name is looked up, since a look-up can carry data out too."""
        if self.allowed is None or target in self.forwarded:
            return True
        host, port = target
        return any(_covers(name, host) and only in (0, port) for name, only in self.allowed)

    def admits(self, target: Address, resolved: Iterable[str]) -> bool:
        """Asked after the look-up: a listed name must not lead to this machine."""
        return target in self.named or not any(map(is_local, [target[0], *resolved]))
