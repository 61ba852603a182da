"""What authorises a model's requests: a key, a provider's signature, or a user's own headers."""

import asyncio
import os
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

from holist.backends.providers import Service
from holist.backends.remote.options import RemoteOptions
from holist.core.errors import HolistError, UsageError, first_line
from holist.core.models.endpoint import EndpointError, Fault

_SIGNING = ThreadPoolExecutor(1, "holist-signing")
"""Renewing a token blocks. On one thread it is done once, however many requests are waiting."""
_SHORTEST_SECRET = 8
"""Shorter keys are placeholders, such as `none`, which a reply could hold by chance."""
_SECRET_HEADERS = ("auth", "token", "key", "secret", "cookie")


class Credentials:
    def __init__(self, label: str, url: str, service: Service, options: RemoteOptions) -> None:
        self._label, self._url, self._service = label, url, service
        self._variables, self._extras = options.key_variables, options.extras
        self.key = next(filter(None, map(os.environ.get, self._variables)), "").strip()
        self._given = bool(self.key) or "authorization" in self._extras.headers
        self._sign = None if self._given else service.sign

    @property
    def source(self) -> str:
        """What to check when a server refuses them."""
        if self._sign or not self._variables:
            return "your credentials, and that they may use this model"
        return self._variables[0]

    def check(self) -> None:
        self._extras.filled_headers()
        if not self.key.isascii() or not self.key.isprintable():
            raise UsageError(f"{self.source} holds characters that no key has. Set it again.")
        if not self.key and self._variables != self._service.key_variables:
            raise UsageError(f"{self._label}: the variable that api_key_env= names is not set.")
        if self._sign:
            try:
                _SIGNING.submit(self._sign, "POST", self._url, b"").result()
            except Exception as error:
                key = f", or set {self._variables[0]}" if self._variables else ""
                fix = "Do that" if isinstance(error, HolistError) else self._service.how_to_sign_in
                raise UsageError(f"{self._label}: {_failure(error)} {fix}{key}.") from None
        elif not self._given and self._variables and self._url == self._service.url:
            raise UsageError(f"{self._label} needs a key. Set {self.source}.")

    def fixed_headers(self, of_the_wire: Callable[[str], Mapping[str, str]]) -> dict[str, str]:
        place = self._service.key_header.lower()
        headers = _lower_case(of_the_wire("" if place else self.key))
        if place and self.key:
            headers[place] = f"Bearer {self.key}" if place == "authorization" else self.key
        return headers | self._extras.filled_headers()

    async def signature(self, method: str, url: str, body: bytes) -> Mapping[str, str]:
        if not self._sign:
            return {}
        try:
            return await asyncio.wrap_future(_SIGNING.submit(self._sign, method, url, body))
        except Exception as error:
            # They were good when the run began, so the next attempt may get them.
            raise EndpointError(Fault.TRANSIENT, _failure(error)) from None

    def without_key(self, text: str) -> str:
        return _without(text, self.key, *self._header_secrets)

    def without_secrets(self, error: str, signature: Mapping[str, str]) -> str:
        """Only for errors: a header's value may be a plain word, which an answer must keep."""
        signed = _secrets_in(_lower_case(signature))
        return _without(self.without_key(error), *self._extras.variables().values(), *signed)

    @cached_property
    def _header_secrets(self) -> list[str]:
        return _secrets_in(self._extras.filled_headers())


def _secrets_in(headers: Mapping[str, str]) -> list[str]:
    secret = (v for name, v in headers.items() if any(s in name for s in _SECRET_HEADERS))
    return [value.rpartition(" ")[2] for value in secret]


def _without(text: str, *secrets: str) -> str:
    for secret in secrets:
        text = text.replace(secret, "[key]") if len(secret) >= _SHORTEST_SECRET else text
    return text


def _lower_case(headers: Mapping[str, str]) -> dict[str, str]:
    return {name.lower(): value for name, value in headers.items()}


def _failure(error: Exception) -> str:
    said = first_line(error).rstrip(".")
    return f"{said}." if isinstance(error, HolistError) else f"Signing in failed: {said}."
