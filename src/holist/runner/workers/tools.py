"""Running the calls that agents make."""

from collections import deque
from dataclasses import asdict, replace
from typing import Any

from holist.core.agents import Toolbox
from holist.episodes.needs import ToolUse
from holist.runner.workers.base import Desk


class ToolWorker:
    """One call at a time, since a user's tools need not be safe to run side by side."""

    def __init__(self, toolboxes: dict[str, Toolbox], desk: Desk) -> None:
        self._toolboxes, self._desk = toolboxes, desk
        self._needs: deque[ToolUse] = deque()

    @property
    def backlog(self) -> int:
        return len(self._needs)

    def submit(self, need: ToolUse) -> None:
        self._needs.append(need)

    def serve(self) -> None:
        while self._needs:
            self.run(need := self._needs.popleft())
            self._desk.arrived(need.key)

    def run(self, need: ToolUse) -> dict[str, Any]:
        """Its result, once that is stored."""
        toolbox, most = self._toolboxes[need.to[1]], need.rules.max_result
        toolbox.start()
        result = toolbox.call(need.name, need.arguments, need.state, need.rules.tool_timeout)
        most = min(most, len(result.text))
        if (size := len(result.text) + result.dropped) > most:
            cut = f"{result.text[:most]}\n[Cut to the first {most:,} of {size:,} characters.]"
            result = replace(result, text=cut)
        self._desk.store.save_annotation(need.key, answer := asdict(result))
        return answer

    def close(self) -> None:
        for toolbox in self._toolboxes.values():
            toolbox.close()
