"""Amazon Bedrock: Claude in Anthropic's format, and other models in OpenAI's."""

import os
import re
from dataclasses import replace
from functools import cache, partial
from typing import Any
from urllib.parse import quote

from holist.backends.providers import Body, Service, provider
from holist.backends.remote.services import anthropic, openai
from holist.core.errors import UsageError, missing_extra

_VERSION = "bedrock-2023-05-31"
"""Bedrock's name for the version that has a temperature."""


@provider("bedrock/global.anthropic.claude-haiku-4-5-20251001-v1:0")
def bedrock(
    name: str, region: str = "", profile: str = "", base_url: str = "", model: str = ""
) -> Service:
    """Amazon Bedrock."""
    region = region or os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION") or ""
    if not region and not missing_extra("bedrock"):
        region = _session(profile).get_config_variable("region") or ""
    if not re.fullmatch(r"[a-z]+(-[a-z]+)+-\d+", region):
        raise UsageError(f"bedrock/{name} needs a region. Add ,region=us-east-1 or set AWS_REGION.")
    if "application-inference-profile/" in name and not model:
        raise UsageError("That ARN does not say which model it stands for. Add ,model=MODEL_ID")
    model = model or name.rpartition("/")[2]
    root = base_url or os.environ.get("AWS_ENDPOINT_URL_BEDROCK_RUNTIME")
    root = (root or f"https://bedrock-runtime.{region}.amazonaws.com").rstrip("/")
    mantle = "//bedrock-mantle." in root
    if "anthropic." in model:
        url = f"{root.removesuffix('/anthropic')}/anthropic" if mantle else root
        service = replace(anthropic(name), url=url, route=None if mantle else _invoke)
    else:
        url = root if root.endswith("/v1") else f"{root}/openai/v1"
        service = replace(openai(name), url=url, options=("effort", "api"), like_openai=False)
    return replace(
        service,
        url_variable="",
        # A profile that is named wins over a key that happens to be set.
        key_variables=() if profile else ("AWS_BEARER_TOKEN_BEDROCK",),
        key_header="Authorization",
        sign=partial(_sign, profile, "bedrock-mantle" if mantle else "bedrock", region),
        how_to_sign_in="Run `aws configure` or `aws sso login`",
        model=model,
        thinkers=service.thinkers.replace("^", r"\b"),
        thinking_tag="reasoning",
        price_list="aws",
        batches=False,
    )


def _invoke(path: str, body: Body) -> tuple[str, Body]:
    path = f"/model/{quote(body.pop('model'), safe=':')}/invoke"
    return path, {"anthropic_version": _VERSION} | body


def _sign(
    profile: str, service: str, region: str, method: str, url: str, body: bytes
) -> dict[str, str]:
    if problem := missing_extra("bedrock"):
        raise UsageError(f"Signing in to AWS {problem}.")
    from botocore.auth import SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.exceptions import NoCredentialsError

    if (credentials := _session(profile).get_credentials()) is None:
        raise NoCredentialsError
    request = AWSRequest(method, url, data=body)
    # Freezing renews credentials that are near their end, and takes their three parts at once.
    SigV4Auth(credentials.get_frozen_credentials(), service, region).add_auth(request)
    return dict(request.headers)


@cache
def _session(profile: str) -> Any:
    from botocore.session import Session

    return Session(profile=profile or None)
