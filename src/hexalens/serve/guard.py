"""Who may ask the server, and how much. Every request passes here first."""

import base64
import os
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from hexalens.errors import HexalensError

_TOKEN = "HEXALENS_TOKEN"
_SHORTEST_TOKEN = 16


@dataclass(frozen=True)
class Rules:
    max_mb: int
    token: str = field(default="", repr=False)

    @classmethod
    def for_host(cls, host: str, max_mb: int) -> "Rules":
        token = os.environ.get(_TOKEN, "")
        if not token and not _is_loopback(host):
            raise HexalensError(f"other machines can reach {host}; set {_TOKEN} to a secret first")
        if 0 < len(token) < _SHORTEST_TOKEN:
            raise HexalensError(f"{_TOKEN} must have at least {_SHORTEST_TOKEN} characters")
        return cls(max_mb, token)

    def refusal(self, headers: Headers) -> Response | None:
        host = headers.get("host", "")
        # Without these two, any web page that the user opens could use the server.
        if not self.token and not _is_loopback(_host_name(host)):
            return _refused(400, "this server answers only as localhost or 127.0.0.1")
        if headers.get("origin", f"://{host}").partition("://")[2] != host:
            return _refused(403, "pages of other sites may not use this server")
        if self.token and not secrets.compare_digest(_given_token(headers), self.token.encode()):
            challenge = {"WWW-Authenticate": 'Basic realm="Hexalens"'}
            return _refused(401, "give the token as a bearer token, or as the password", challenge)
        if "transfer-encoding" in headers:
            return _refused(411, "the request must state its Content-Length")
        if int(headers.get("content-length", 0)) > self.max_mb * 1e6:
            return _refused(413, f"the request is larger than the limit of {self.max_mb} MB")
        return None

    def around(self, app: ASGIApp) -> ASGIApp:
        async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
            refusal = None if scope["type"] == "lifespan" else self.refusal(Headers(scope=scope))
            await (refusal or app)(scope, receive, send)

        return guarded


def _refused(status: int, reason: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"error": reason}, status, headers)


def _given_token(headers: Headers) -> bytes:
    scheme, _, credentials = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(credentials).partition(b":")[2]
    return credentials.encode("latin-1")


def _host_name(host: str) -> str:
    with suppress(ValueError):
        return urlsplit(f"//{host}").hostname or ""
    return ""


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"
