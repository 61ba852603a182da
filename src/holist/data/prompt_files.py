"""Files that hold a system prompt or a template."""

from collections.abc import Callable, Sequence
from pathlib import Path

from holist.core.errors import UsageError
from holist.data.encodings import read_text_file

_NAMINGS: tuple[Callable[[Path], str], ...] = (
    lambda path: path.stem,
    lambda path: f"{path.absolute().parent.name}/{path.stem}",
    lambda path: path.name,
    Path.as_posix,
)


def read_prompt(file: str, called: str) -> str:
    """Without the empty lines and the last line end that editors add, which are not meant."""
    path = Path(file).expanduser()
    try:
        text = read_text_file(path).lstrip("\n").rstrip() if path.stat().st_size else ""
    except OSError as error:
        problem = f"{called}: cannot read '{file}': {error.strerror}."
        raise UsageError(f"{problem} Give the path of a text file.") from error
    except ValueError as error:
        raise UsageError(f"{called}: '{file}' is not Unicode text. Save it as UTF-8.") from error
    if not text:
        raise UsageError(f"{called}: '{file}' is empty. Write the prompt in it, or leave it out.")
    return text


def read_prompts(files: Sequence[str], called: str) -> dict[str, str]:
    """Each text by its file's stem, or by as much more of the path as tells equal stems apart."""
    distinct = {Path(file).expanduser().resolve(): file for file in files}.values()

    def name(path: Path) -> str:
        namesakes = [each for each in map(Path, distinct) if each.stem == path.stem]
        telling = (how for how in _NAMINGS if len(set(map(how, namesakes))) == len(namesakes))
        return next(telling)(path)

    return {name(Path(file)): read_prompt(file, called) for file in distinct}
