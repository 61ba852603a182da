"""Azure OpenAI, by a key or by Microsoft Entra ID."""

import logging
import os
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from urllib.parse import quote, unquote

from holist.backends.providers import Body, Service, provider
from holist.backends.remote.services import openai
from holist.core.errors import UsageError, missing_extra

_SCOPE = "https://cognitiveservices.azure.com/.default"
_ADDRESS = re.compile(
    r"(?P<root>[^?]*?)"
    r"(?:/openai(?:(?P<v1>/v1)|/deployments/(?P<deployment>[^/?]+))?)?"
    r"(?:/(?:models/)?chat/completions|/completions|/responses)?/?"
    r"(?:\?api-version=(?P<version>[\w-]+))?"
)
_EXAMPLE = "https://RESOURCE.openai.azure.com"


@provider(f"azure/DEPLOYMENT,base_url={_EXAMPLE}")
def azure(name: str, base_url: str = "", api_version: str = "", model: str = "") -> Service:
    """A deployment on Azure OpenAI."""
    address = _ADDRESS.fullmatch(base_url or os.environ.get("AZURE_OPENAI_ENDPOINT", "").strip())
    if not address or not address["root"]:
        raise UsageError(
            f"azure/{name} needs its resource's address, with no query but api-version. Add "
            f",base_url={_EXAMPLE} or set AZURE_OPENAI_ENDPOINT."
        )
    if (deployment := unquote(address["deployment"] or name)) != name:
        raise UsageError(f"The address names another deployment. Write azure/{deployment}.")
    usual = "" if address["v1"] else os.environ.get("OPENAI_API_VERSION")
    version = api_version or address["version"] or usual or "v1"
    if not re.fullmatch(r"v1|preview|\d{4}-\d\d-\d\d(-preview)?", version):
        raise UsageError("Azure's API version must be v1, or a date such as 2024-10-21.")
    dated = version[0].isdigit()

    def with_version(path: str, body: Body) -> tuple[str, Body]:
        within = "" if path == "/responses" else f"/deployments/{quote(name, safe='')}"
        return f"{within}{path}?api-version={version}", body

    return replace(
        openai(name),
        url=address["root"] + ("/openai" if dated else "/openai/v1"),
        url_variable="",
        key_variables=() if _given_token() else ("AZURE_OPENAI_API_KEY",),
        key_header="api-key",
        sign=_sign,
        how_to_sign_in="Run `az login`",
        route=with_version if dated else None,
        options=("chat", "effort", "api"),
        model=model,
        price_list="azure",
        like_openai=not dated,
        batches=False,
    )


def _given_token() -> str:
    return os.environ.get("AZURE_OPENAI_AD_TOKEN", "").strip()


def _sign(method: str, url: str, body: bytes) -> dict[str, str]:
    return {"Authorization": f"Bearer {_given_token() or _tokens()()}"}


@cache
def _tokens() -> Callable[[], str]:
    """The library keeps a token, and renews it as it nears its end."""
    if problem := missing_extra("azure"):
        raise UsageError(f"Signing in to Azure {problem}.")
    from azure.identity import DefaultAzureCredential, get_bearer_token_provider

    # It would print each kind of credential that it tried, and then raise the same.
    logging.getLogger("azure.identity").addHandler(logging.NullHandler())
    return get_bearer_token_provider(DefaultAzureCredential(), _SCOPE)
