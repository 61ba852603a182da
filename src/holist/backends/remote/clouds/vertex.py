"""Vertex AI: Gemini and Claude in their makers' formats, and other models in OpenAI's."""

import os
import re
from dataclasses import replace
from functools import cache
from typing import Any
from urllib.parse import quote

from holist.backends.providers import Body, Service, provider
from holist.backends.remote.services import anthropic, google, openai
from holist.core.errors import UsageError, missing_extra

_VERSION = "vertex-2023-10-16"
"""Vertex's name for the version of Anthropic's format that has a temperature."""
_SCOPE = "https://www.googleapis.com/auth/cloud-platform"
_HOSTS = {"global": "aiplatform", "us": "aiplatform.us.rep", "eu": "aiplatform.eu.rep"}


@provider("vertex/gemini-3.8-flash")
def vertex(name: str, project: str = "", region: str = "", base_url: str = "") -> Service:
    """Gemini, Claude and open models on Google Cloud's Vertex AI."""
    project = project or _first_set("GOOGLE_CLOUD_PROJECT", "ANTHROPIC_VERTEX_PROJECT_ID")
    if not re.fullmatch(r"\w[\w.:-]*", project):
        raise UsageError(
            f"vertex/{name} needs a project's id. Add ,project=ID or set GOOGLE_CLOUD_PROJECT."
        )
    region = region or _first_set("GOOGLE_CLOUD_LOCATION", "CLOUD_ML_REGION") or "global"
    if not re.fullmatch(r"[a-z][a-z0-9-]*", region):
        raise UsageError(f"The region must be global, or such as us-central1, not '{region}'.")
    root = base_url or f"https://{_HOSTS.get(region, f'{region}-aiplatform')}.googleapis.com"
    url = f"{root.rstrip('/').removesuffix('/v1')}/v1/projects/{project}/locations/{region}"
    if name.startswith("claude"):
        service = replace(anthropic(name), url=f"{url}/publishers/anthropic", route=_raw_predict)
    elif "/" in name:
        service = replace(openai(name), url=f"{url}/endpoints/openapi", options=("effort",))
    else:
        service = replace(google(name), url=f"{url}/publishers/google")
    return replace(
        service,
        url_variable="",
        key_variables=(),
        key_header="Authorization",
        sign=_sign,
        how_to_sign_in="Run `gcloud auth application-default login`",
        price_list="google",
        like_openai=False,
        batches=False,
    )


def _first_set(*variables: str) -> str:
    return next(filter(None, map(os.environ.get, variables)), "")


def _raw_predict(path: str, body: Body) -> tuple[str, Body]:
    path = f"/models/{quote(body.pop('model'), safe='@')}:rawPredict"
    return path, {"anthropic_version": _VERSION} | body


def _sign(method: str, url: str, body: bytes) -> dict[str, str]:
    credentials, transport = _default_credentials()
    if not credentials.valid:
        credentials.refresh(transport)
    headers: dict[str, str] = {}
    credentials.apply(headers)
    return headers


@cache
def _default_credentials() -> tuple[Any, Any]:
    if problem := missing_extra("vertex"):
        raise UsageError(f"Signing in to Google Cloud {problem}.")
    from google.auth import default
    from google.auth.transport.requests import Request

    return default(scopes=[_SCOPE])[0], Request()
