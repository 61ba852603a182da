"""Prompt templates: `{column}` is replaced by the cell, and nothing else is interpreted."""

import re
from dataclasses import dataclass, replace

from holist.core.adaptation import Adaptation, Method
from holist.core.errors import UsageError
from holist.data.tables.table import Row, Table, name_key
from holist.scenarios.files.cells import text_of

LABELS = "labels"
# Braces around anything but a name, such as a JSON example, are left as they are.
_FIELD = re.compile(r"\{\{([\w .-]+)\}\}|\{([^\W_][\w .-]*)\}")


@dataclass(frozen=True)
class Template:
    texts: tuple[str, ...]
    """What stands before each column, then what follows the last."""
    columns: tuple[str, ...]
    shows_labels: bool = False

    @classmethod
    def parse(cls, template: str, table: Table, labels: str = "") -> "Template":
        # Shells make a real line break awkward to type.
        template = template if "\n" in template else template.replace("\\n", "\n")
        keys = set(map(name_key, table.columns))
        texts, columns, position, shows_labels = [""], [], 0, False
        for field in _FIELD.finditer(template):
            texts[-1] += template[position : field.start()]
            position, name = field.end(), field[1] or field[2]
            if field[1] and name_key(name) not in keys:
                texts[-1] += f"{{{name}}}"
            elif name_key(name) == LABELS and LABELS not in keys:
                texts[-1] += labels
                shows_labels = True
            else:
                columns.append(table.column(name.strip(), "--prompt"))
                texts.append("")
        texts[-1] += template[position:]
        if not columns:
            raise UsageError(
                f"--prompt names no column, so every row would get the same prompt. Add one in "
                f"braces, such as {{{table.columns[0]}}}."
            )
        return cls(tuple(texts), tuple(columns), shows_labels)

    @classmethod
    def listing(cls, columns: tuple[str, ...]) -> "Template":
        """One column as it is; several on lines of their own, each after its name."""
        if not columns:
            return cls(("",), ())
        if len(columns) == 1:
            return cls(("", ""), columns)
        names = [name_key(column).replace("_", " ").capitalize() for column in columns]
        return cls((f"{names[0]}: ", *(f"\n{name}: " for name in names[1:]), ""), columns)

    def fill(self, row: Row) -> str:
        """From the first column to the last. The text around that is the same for every row."""
        if len(self.columns) == 1:
            return text_of(row.cells.get(self.columns[0], ""))
        between = [*self.texts[1:-1], ""]
        pairs = zip(self.columns, between, strict=False)
        return "".join(text_of(row.cells.get(column, "")) + text for column, text in pairs)


def with_columns(adaptation: Adaptation, listing: Template) -> Adaptation:
    """Several columns carry their own names, in place of `Text:`."""
    return replace(adaptation, input_prefix=listing.texts[0] or adaptation.input_prefix)


def with_template(adaptation: Adaptation, template: Template) -> Adaptation:
    """The user's wording replaces ours. Only the labels or options are added, if it lacks them."""
    before, after = template.texts[0], template.texts[-1]
    own = replace(adaptation, input_prefix=before, chat_instructions="")
    if adaptation.method is Method.JOINT:
        return replace(own, input_suffix=after.rstrip("\n") + "\n")
    cue = after.rstrip(" ")
    return replace(
        own,
        input_suffix=cue,
        output_prefix="" if cue.endswith("\n") else " ",
        instructions="" if template.shows_labels else adaptation.instructions,
    )
