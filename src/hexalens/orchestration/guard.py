"""Prefect's server, answering only to loopback names."""

from prefect.server.api.server import create_app
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.types import ASGIApp


def prefect_app() -> ASGIApp:
    """A web page can point its own host name at loopback, and so get past a check of origins."""
    return TrustedHostMiddleware(create_app(), allowed_hosts=["127.0.0.1", "localhost"])
