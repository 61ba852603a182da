"""One HTTP exchange, with every way it can go wrong turned into an `EndpointError`."""

import json
import re
import ssl
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp

from holist.backends.remote.credentials import Credentials
from holist.backends.remote.faults import classify
from holist.core.errors import first_line
from holist.core.models.endpoint import EndpointError, Fault
from holist.core.version import __version__
from holist.data.certificates import HOW_TO_TRUST

_SECONDS_TO_CONNECT = 10
_LARGEST_REPLY = 64 * 2**20
_LARGEST_FILE = 4 * 2**30
_AN_ERROR = re.compile(r'"error"\s*:\s*[{"]')
_read_json = json.JSONDecoder(strict=False).decode
_JSON = {"Content-Type": "application/json"}


class UntrustedError(EndpointError):
    """It comes before any request, so the model's name and options are not its cause."""


class Http:
    def __init__(
        self,
        url: str,
        headers: Mapping[str, str],
        credentials: Credentials,
        trusted: ssl.SSLContext | None,
    ) -> None:
        self._url, self._credentials = url, credentials
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=trusted or True),
            headers={"user-agent": f"holist/{__version__}", **headers},
            timeout=aiohttp.ClientTimeout(sock_connect=_SECONDS_TO_CONNECT),
            cookie_jar=aiohttp.DummyCookieJar(),
        )
        # aiohttp's own `trust_env` would read the environment again for every request.
        self._proxy = _proxy_for(url)

    async def post(self, path: str, body: object) -> Any:
        return _parsed(await self._exchange("POST", path, json.dumps(body).encode(), _JSON))

    async def get(self, path: str) -> Any:
        return _parsed(await self._exchange("GET", path))

    async def upload(self, path: str, purpose: str, content: bytes) -> Any:
        form = aiohttp.FormData({"purpose": purpose})
        form.add_field("file", content, filename="requests.jsonl")
        return _parsed(await self._exchange("POST", path, form))

    async def get_lines(self, path: str) -> list[Any]:
        text = await self._exchange("GET", path, largest=_LARGEST_FILE)
        return [_parsed(line) for line in text.split("\n") if line.strip()]

    async def close(self) -> None:
        await self._session.close()

    async def _exchange(
        self,
        method: str,
        path: str,
        data: object = None,
        headers: Mapping[str, str] | None = None,
        largest: int = _LARGEST_REPLY,
    ) -> str:
        url, signed = self._url + path, data if isinstance(data, bytes) else b""
        signature = await self._credentials.signature(method, url, signed)
        try:
            # A redirect could take the key and the prompts to a host that the user never named.
            async with self._session.request(
                method,
                url,
                data=data,
                headers={**(headers or {}), **signature},
                proxy=self._proxy,
                allow_redirects=False,
            ) as response:
                received = bytearray()
                while not response.content.at_eof():
                    received += await response.content.readany()
                    if len(received) > largest:
                        message = f"The reply is larger than {largest // 2**20} MB."
                        raise EndpointError(Fault.REJECTED, message, billed=True)
        except (aiohttp.ClientError, OSError) as error:
            raise self._connection_fault(error, signature) from None
        text = received.decode(errors="replace").removeprefix("\ufeff")
        if 300 <= response.status < 400:
            text = f"redirected to {response.headers.get('Location')}, which is not followed"
        if response.status >= 300 or _AN_ERROR.search(text):
            text = self._credentials.without_secrets(text, signature)
        text = self._credentials.without_key(text)
        if 200 <= response.status < 300:
            return text
        try:
            body = json.loads(text)
        except (ValueError, RecursionError):
            body = text
        raise classify(response.status, body, response.headers)

    def _connection_fault(self, error: Exception, signature: Mapping[str, str]) -> EndpointError:
        detail = self._credentials.without_secrets(first_line(error), signature)
        if isinstance(error, aiohttp.ClientConnectorCertificateError):
            why = getattr(error.certificate_error, "verify_message", detail).rstrip(".")
            message = f"The certificate of {error.host} is not trusted: {why}. {HOW_TO_TRUST}."
            return UntrustedError(Fault.MISCONFIGURED, message)
        if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
            return EndpointError(Fault.UNREACHABLE, f"Nothing answers at {self._url}: {detail}")
        return EndpointError(Fault.TRANSIENT, f"The connection broke: {detail}", billed=True)


def _parsed(text: str) -> Any:
    try:
        return _read_json(text)
    except (ValueError, RecursionError):
        kind = "a web page" if text.lstrip().startswith("<") else "broken JSON"
        raise EndpointError(Fault.TRANSIENT, f"The reply was {kind}.", billed=True) from None


def _proxy_for(url: str) -> str | None:
    parts = urlsplit(url)
    if parts.hostname in ("localhost", "127.0.0.1", "::1") or proxy_bypass(parts.netloc):
        return None
    return getproxies().get(parts.scheme)
