"""BFCL's Java and JavaScript arguments, which are strings of source code, as values and back.

This reads what the official scorer reads and no more, though that is not all of either language.
What it does not read stays a string, such as a variable's name.
"""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

JAVA, JAVASCRIPT = "Java", "JavaScript"
_LONGEST = 2000
"""No answer is near as long, and the patterns would be slow on a reply that loops."""

_WHOLE, _DECIMAL = r"-?\d+", r"-?\d+(?:\.\d+)?"
_SCIENTIFIC = _DECIMAL + r"(?:[eE][+-]?\d+)?"
_Literal = tuple[str, str, Callable[[str], Any]]
"""The pattern of a type's literals, the suffix that must follow, and how to read one."""
_BOOLEAN: _Literal = ("true|false", "", json.loads)
_LITERALS: dict[str, dict[str, _Literal]] = {
    JAVA: {
        **dict.fromkeys(("byte", "short", "integer"), (_WHOLE, "", int)),
        "long": (_WHOLE, "(?i:L)", int),
        "float": (_SCIENTIFIC, "(?i:F)", float),
        "double": (_SCIENTIFIC, "", float),
        "boolean": _BOOLEAN,
    },
    JAVASCRIPT: {
        "integer": (_WHOLE, "", int),
        "Bigint": (_WHOLE, "n", int),
        "float": (_DECIMAL, "", float),
        "Boolean": _BOOLEAN,
    },
}

_JAVA_ARRAY = re.compile(r"new\s++\w++\[]\s*+\{([^}\n]*+)}")
_JAVA_LIST = re.compile(r"new\s++ArrayList<\w*+>\((?:\)|Arrays\.asList\((?P<items>.+?)\)\))")
_JAVA_MAP = re.compile(r"new\s++HashMap<(?s:.*?)>\s*+\(\)")
_INITIALISER = re.compile(r"\s*+\{([^}]*+)}")
_ADDED = re.compile(r"add\((.[^)\n]*+)\)")
_PUT = re.compile(r'put\("([^"\n]*+)",([^)]*+)\)')

_ROW = r"\[[^\[\]\n]*+]"
_JS_TABLE = re.compile(rf"(?:\[|new\s++Array\()((?:\s*+{_ROW}\s*+,)*+\s*+{_ROW}\s*+)[])]")
_JS_ARRAY = re.compile(r"\[([^]\n]*+)]|new\s++Array\(([^)\n]*+)\)")
_JS_OBJECT = re.compile(r"\{([^}\n]*+)}")
_BEFORE_A_KEY = re.compile(r",(?=[^,:]++:)")


def from_code(code: str, language: str, kind: str, item_kind: str = "") -> Any:
    if len(code) > _LONGEST:
        return code
    if language == JAVA and kind in ("Array", "ArrayList", "HashMap"):
        value = _java_collection(code, kind, item_kind)
    elif language == JAVASCRIPT and kind in ("array", "dict"):
        value = _js_array(code.strip(), item_kind) if kind == "array" else _js_object(code.strip())
    elif language == JAVASCRIPT and kind == "String":
        value = _unquoted(code, "\"'")
    else:
        value = _literal(code, language, kind)
    return code if value is None else value


def _literal(code: str, language: str, kind: str) -> Any:
    if kind not in _LITERALS[language]:
        return None
    pattern, suffix, read = _LITERALS[language][kind]
    found = re.fullmatch(f"({pattern}){suffix}", code)
    return read(found[1]) if found else None


def _untyped(code: str, language: str) -> Any:
    """A value whose type the schema does not give."""
    code = code.strip()
    if (text := _unquoted(code, '"' if language == JAVA else "\"'")) is not None:
        return text
    for kind in ("boolean", "Boolean", "integer", "long", "float"):
        if (value := _literal(code, language, kind)) is not None:
            return value
    with suppress(ValueError):
        return float(code)
    return code


def _unquoted(code: str, quotes: str) -> str | None:
    return code[1:-1] if code and code[0] == code[-1] and code[0] in quotes else None


def _items(code: str) -> list[str]:
    return [each.strip() for each in code.split(",")] if code.strip() else []


def _java_collection(code: str, kind: str, item_kind: str) -> Any:
    pattern = {"Array": _JAVA_ARRAY, "ArrayList": _JAVA_LIST, "HashMap": _JAVA_MAP}[kind]
    if not (found := pattern.search(code)):
        return None
    if kind == "Array":
        # Its strings keep their quotes.
        return [from_code(each, JAVA, item_kind) for each in _items(found[1]) if each]
    body = block[1] if (block := _INITIALISER.match(code, found.end())) else ""
    if kind == "HashMap":
        return {key: _untyped(value, JAVA) for key, value in _PUT.findall(body)}
    items = _items(found["items"]) if found["items"] else map(str.strip, _ADDED.findall(body))
    is_text = item_kind in ("String", "char")
    return [each[1:-1] if is_text else from_code(each, JAVA, item_kind) for each in items]


def _js_array(code: str, item_kind: str) -> list[Any] | None:
    if table := _JS_TABLE.match(code):
        return [_js_array(row, "") for row in re.findall(_ROW, table[1])]
    if not (found := _JS_ARRAY.match(code)):
        return None
    return [
        from_code(each, JAVASCRIPT, item_kind) if item_kind else _untyped(each, JAVASCRIPT)
        for each in _items(found[1] or found[2] or "")
    ]


def _js_object(code: str) -> dict[str, Any] | None:
    if not (found := _JS_OBJECT.match(code)):
        return None
    members = {}
    for member in _BEFORE_A_KEY.split(found[1]):
        key, colon, value = map(str.strip, member.partition(":"))
        if colon:
            is_list = value.startswith("[") and value.endswith("]")
            read = _js_array(value, "") if is_list else _untyped(value.strip("\"'"), JAVASCRIPT)
            members[key.strip("\"'")] = read
    return members


def as_code(value: Any, language: str, kind: str, item_kind: str = "") -> str:
    """What `from_code` reads as `value`, where anything is."""
    if isinstance(value, str):
        return value
    if language == JAVA and isinstance(value, dict):
        puts = "".join(f"put({_json(key)}, {_json(each)}); " for key, each in value.items())
        return f"new HashMap<>() {{{{ {puts}}}}}"
    if language == JAVA and isinstance(value, list):
        quoted = kind == "ArrayList" and item_kind == "String"
        items = ", ".join(_json(v) if quoted else as_code(v, JAVA, item_kind) for v in value)
        if kind == "ArrayList":
            return f"new ArrayList<>(Arrays.asList({items}))"
        return f"new {'int' if item_kind == 'integer' else item_kind}[]{{{items}}}"
    suffixes = {"long": "L", "float": "f"} if language == JAVA else {"Bigint": "n"}
    return _json(value) + suffixes.get(kind, "")


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
