"""Keeps a crawl away from private addresses.

The check is on the address of each socket as it is made. So it holds for every spelling of a host, after any redirect,
and when a name that was public a moment ago now resolves to something else.
"""

import errno
import socket
from collections.abc import Callable, Collection
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address
from typing import Any

AddressPolicy = Callable[[str], bool]

_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
_WEB_PORTS = (80, 443)


class PrivateAddress(OSError):
    """An OSError, so that the HTTP library goes on to a host's other addresses."""


def is_public(address: str) -> bool:
    parsed = ip_address(address)
    if isinstance(parsed, IPv6Address):
        embedded = IPv4Address(int(parsed) & 0xFFFFFFFF) if parsed in _NAT64 else parsed.ipv4_mapped or parsed.sixtofour
        return is_public(str(embedded)) if embedded else parsed in _GLOBAL_UNICAST and parsed.is_global
    return parsed.is_global and not parsed.is_multicast


class Guard:
    def __init__(self, is_allowed: AddressPolicy) -> None:
        self._is_allowed = is_allowed
        self._named: set[tuple[str, int]] = set()

    def admit_start(self, addresses: Collection[str], port: int) -> None:
        """A private site may be crawled when the user names it. One with any public address is a public site."""
        if not any(map(self._is_allowed, addresses)):
            ports = _WEB_PORTS if port in _WEB_PORTS else (port,)
            self._named = {(address, port) for address in addresses for port in ports}

    def open_socket(self, info: tuple[int, int, int, str, tuple[Any, ...]]) -> socket.socket:
        family, kind, protocol, _, (address, port, *_) = info
        if not ((address, port) in self._named or self._is_allowed(address)):
            # The same words for every address: the library keeps the error's class only if a host's errors all agree.
            raise PrivateAddress(errno.EACCES, "it is at a private address")
        return socket.socket(family, kind, protocol)
