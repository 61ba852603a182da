"""Replicate's predictions, which are started and then polled."""

import asyncio
import re
from typing import Any
from urllib.parse import quote

from holist.backends.providers import Body, Service
from holist.backends.registry import ModelSpec
from holist.backends.remote.faults import classify
from holist.backends.remote.model import RemoteModel
from holist.backends.remote.options import RemoteOptions
from holist.backends.remote.raw import Raw
from holist.backends.remote.replies import well_formed
from holist.core.errors import UsageError
from holist.core.hashing import digest
from holist.core.models.endpoint import EndpointError, Fault
from holist.core.models.requests import Finish, Fit, Generate

SECONDS_BETWEEN_POLLS = 1.0
_ENDED = ("succeeded", "failed", "canceled", "aborted")


class ReplicateModel(RemoteModel):
    blind = "each Replicate model takes images in its own way, so none are sent"
    toolless = "Replicate has no common form for tools. Reach the model through another provider."

    def __init__(self, spec: ModelSpec, service: Service, options: RemoteOptions) -> None:
        if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*(:\w+)?", spec.name):
            raise UsageError(f"Write '{spec.name}' as replicate/OWNER/NAME or OWNER/NAME:VERSION.")
        super().__init__(spec, service, options)
        self._started: dict[str, str] = {}

    def headers(self, key: str) -> dict[str, str]:
        return super().headers(key) | {"Prefer": "wait=20"}

    def encode(self, request: Generate, fit: Fit | None) -> tuple[str, Body]:
        limit = self.output_limit(request)
        # Models name the limit in one way or the other, and ignore inputs that they do not know.
        inputs: Body = {"max_tokens": limit, "max_new_tokens": limit, **self.sampling(request)}
        inputs["prompt"] = self.plain_text(request.prompt, fit, system=False)
        if system := self.system(request.prompt):
            inputs["system_prompt"] = system
        name, _, version = self.name.partition(":")
        if version:
            return "/predictions", {"version": version, "input": inputs}
        return f"/models/{name}/predictions", {"input": inputs}

    async def send(self, path: str, body: Body) -> Any:
        """An attempt that follows a failed poll goes back to its prediction, so as to pay once."""
        key = digest(body)
        with well_formed():
            if key in self._started:
                prediction = await self.http.get(self._started[key])
            else:
                prediction = await self.http.post(path, body)
            while prediction["status"] not in _ENDED:
                address = self._started[key] = f"/predictions/{quote(prediction['id'], safe='')}"
                await asyncio.sleep(SECONDS_BETWEEN_POLLS)
                prediction = await self.http.get(address)
        self._started.pop(key, None)
        if prediction["status"] == "failed":
            fault = (error := classify(200, {"error": prediction.get("error") or "failed"})).fault
            # A model that failed on an input would mostly fail, and bill, again.
            fault = Fault.REJECTED if fault is Fault.TRANSIENT else fault
            raise EndpointError(fault, str(error), billed=True)
        if prediction["status"] != "succeeded":
            raise EndpointError(Fault.TRANSIENT, f"The prediction was {prediction['status']}.")
        return prediction | {"limit": body["input"]["max_tokens"]}

    def decode(self, body: Any, request: Generate) -> Raw:
        metrics = body.get("metrics") or {}
        # Models give these counts in one word order or the other.
        output_tokens = metrics.get("token_output_count", metrics.get("output_token_count"))
        # There is no finish reason, so a reply that used its whole limit is taken to be cut off.
        return Raw(
            "".join(body["output"]),
            Finish.LENGTH if (output_tokens or 0) >= body["limit"] else Finish.STOP,
            prompt_tokens=metrics.get("token_input_count", metrics.get("input_token_count")),
            output_tokens=output_tokens,
        )
