"""What every test of tool calls shares."""

from holist.core.adaptation import Adaptation, Expects

CALLING = Adaptation(expects=Expects.CALLS, max_tokens=2048)
"""The user's words go as they are, since any of ours could sway whether a tool is called."""
CALL_METRICS = ("call_match", "tool_match")
STARTER_CALLERS = ("hf/ibm-granite/granite-4.0-350m",)
"""Small models whose templates take tools, which the starter suite's do not."""
