"""Which authorities a secure connection trusts."""

import os
import ssl
from pathlib import Path

from holist.core.errors import UsageError

_BUNDLE_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE")
HOW_TO_TRUST = (
    "If your company signs or inspects its connections, set SSL_CERT_FILE to its CA bundle"
)


def trusted_context() -> ssl.SSLContext:
    """The system's, and those in any bundle that the environment names."""
    import httpx2

    context = httpx2.create_ssl_context(trust_env=False)
    for variable in (*_BUNDLE_VARIABLES, "SSL_CERT_DIR"):
        if place := os.environ.get(variable):
            folder = variable not in _BUNDLE_VARIABLES or Path(place).is_dir()
            try:
                context.load_verify_locations(*((None, place) if folder else (place, None)))
            except OSError as error:
                raise UsageError(
                    f"{variable} names '{place}', which is not a file of certificates in PEM form. "
                    "Mend it or unset it."
                ) from error
    return context
