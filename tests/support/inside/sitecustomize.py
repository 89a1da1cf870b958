"""Loaded by every Python that the harness starts. Hermes calls public hosts; in tests it may reach only loopback."""

import atexit
import gc
import ipaddress
import socket
import sys


def is_local(host):
    name = host.decode() if isinstance(host, bytes) else host
    if name in (None, "", "localhost"):
        return True
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False


def refuse_outbound(event, args):
    if event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr") and not is_local(args[0]):
        raise socket.gaierror(socket.EAI_NONAME, f"tests may not look up {args[0]}")
    sends = event in ("socket.connect", "socket.sendto", "socket.sendmsg")
    if sends and isinstance(args[1], tuple) and not is_local(args[1][0]):
        raise ConnectionRefusedError(f"tests may not connect to {args[1][0]}")


sys.addaudithook(refuse_outbound)

# These processes are short, and collecting garbage while Hermes loads and unloads is a fifth of their time.
gc.set_threshold(200_000)
atexit.register(gc.freeze)
