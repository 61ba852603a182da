"""One HTTP exchange, with every way it can go wrong turned into an `EndpointError`."""

import json
import ssl
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp

from holist.backends.remote.faults import classify
from holist.core.errors import first_line
from holist.core.models.endpoint import EndpointError, Fault
from holist.core.version import __version__

_SECONDS_TO_CONNECT = 10
_LARGEST_REPLY = 64 * 2**20
_LARGEST_FILE = 4 * 2**30
_SHORTEST_SECRET = 8
"""Shorter keys are placeholders, such as `none`, which a reply could hold by chance."""
_JSON = {"Content-Type": "application/json"}


class Http:
    def __init__(self, url: str, headers: Mapping[str, str], key: str) -> None:
        self._url = url
        self._key = key
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            headers={"User-Agent": f"holist/{__version__}", **headers},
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
        try:
            # A redirect could take the key and the prompts to a host that the user never named.
            async with self._session.request(
                method,
                self._url + path,
                data=data,
                headers=headers,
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
            raise self._connection_fault(error) from None
        text = received.decode(errors="replace").removeprefix("\ufeff")
        if 300 <= response.status < 400:
            text = f"redirected to {response.headers.get('Location')}, which is not followed"
        text = without_key(text, self._key)
        if 200 <= response.status < 300:
            return text
        try:
            body = json.loads(text)
        except (ValueError, RecursionError):
            body = text
        raise classify(response.status, body, response.headers)

    def _connection_fault(self, error: Exception) -> EndpointError:
        detail = without_key(first_line(error), self._key)
        if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
            hopeless = isinstance(error, ssl.SSLCertVerificationError)
            fault = Fault.MISCONFIGURED if hopeless else Fault.UNREACHABLE
            return EndpointError(fault, f"Nothing answers at {self._url}: {detail}")
        return EndpointError(Fault.TRANSIENT, f"The connection broke: {detail}", billed=True)


def without_key(text: str, key: str) -> str:
    return text.replace(key, "[key]") if len(key) >= _SHORTEST_SECRET else text


def _parsed(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        kind = "a web page" if text.lstrip().startswith("<") else "broken JSON"
        raise EndpointError(Fault.TRANSIENT, f"The reply was {kind}.", billed=True) from None


def _proxy_for(url: str) -> str | None:
    parts = urlsplit(url)
    if parts.hostname in ("localhost", "127.0.0.1", "::1") or proxy_bypass(parts.netloc):
        return None
    return getproxies().get(parts.scheme)
