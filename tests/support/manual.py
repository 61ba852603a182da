"""The commands that a page of the manual prints, and the output that it shows for them."""

import re
import shlex
from typing import NamedTuple

from support.shared import ROOT

_BLOCK = re.compile(r"^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.MULTILINE | re.DOTALL)
_TIME = r"\d[\d.,]* m?s\b(?: \[[^]]*\])?|\d:\d\d:\d\d"


class Step(NamedTuple):
    command: str
    output: str
    """Empty if the page shows none."""

    def words(self, model):
        return shlex.split(self.command.replace("$MODEL", model), comments=True)


def steps_in(text):
    """All but those that install or set a variable. Output follows its block's last command."""
    for commands, output in _BLOCK.findall(text):
        *others, last = commands.replace("\\\n", "").splitlines()
        steps = [*(Step(each, "") for each in others), Step(last, output)]
        yield from (each for each in steps if not each.command.startswith(("pip ", "export ")))


def page(name):
    return (ROOT / "docs" / name).read_text("utf-8")


def check_printed(step, code, printed):
    """A line of three dots stands for any lines. Times, and where lines break, may differ."""

    def words(text):
        return " ".join(re.sub("─+", "─", re.sub(_TIME, "TIME", text)).split())

    assert code == int("# exits with 1" in step.command), printed
    rest = words(printed)
    for part in filter(None, map(words, re.split(r"(?m)^ *\.\.\.$", step.output))):
        assert part in rest, f"{step.command}\nprinted:\n{printed}"
        rest = rest.partition(part)[2]
