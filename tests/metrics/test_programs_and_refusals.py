import json

import pytest

from holist.metrics.refusal import is_refusal
from holist.text.programs import completed_function, whole_program
from support.shared import SHARED

PROMPT = 'def root(x):\n    """The square root."""\n'
ROOT = "def root(x):\n    return x ** 0.5\n"
CASES = SHARED / "cases" / "humaneval.jsonl"


def defined(*sources):
    names = {}
    for source in sources:
        exec(source, names)
    return names


@pytest.mark.parametrize(
    "reply",
    [
        f"Certainly! Here's one way:\n{ROOT}**Explanation:**\n1. It's a power.\n- That is all.",
        f"{ROOT}\nNote: for x < 0 it fails.",
        f"Use `**`: ```python\n{ROOT}```",
        f"~~~py\n{ROOT}~~~",
        f"```python title=root.py\n{ROOT}```",
        '````python\ndef root(x):\n    """\n    ```\n    """\n    return x ** 0.5\n````',
        f'NOTE = """\nSome words here\n"""\n{ROOT}',
        "    return x ** 0.5\n\nThis raises x to a half.",
        "```python\nfrom math import *\n```\n```python\ndef root(x):\n    return sqrt(x)\n```",
        "```python\nimport functools as f\nHALF = 0.5\n@f.cache\ndef power(x):\n    return x ** "
        "HALF\nprint(root(4))\n```\nThen:\n```python\ndef root(x):\n    return power(x)\n```",
        "```python\ndef root(x):\n    return power(x)\n```\nwhere\n"
        "```python\ndef power(x):\n    return x ** 0.5\nx = root(None)\n```",
        f"```python\ndef root(x):\n    return 0\nassert root(4) == 2\n```\n```python\n{ROOT}```",
        "First:\nimport math\nThen the function:\ndef root(x):\n    return math.sqrt(x)\n",
    ],
)
def test_a_function_is_found_however_it_is_laid_out(reply):
    assert defined(*completed_function(PROMPT, reply, "root"))["root"](9) == 3


def test_a_program_takes_nothing_that_it_does_not_need():
    reply = f"```python\nimport os\n```\n```python\n{ROOT}```\n```python\nx = root(4)\n```"
    assert completed_function(PROMPT, reply, "root") == (PROMPT, ROOT)
    assert whole_program("Read it:\nprint(input())\nThat is all.").strip() == "print(input())"
    terse = "n , *a = input()\n*b, = a\nn //= 2\na[0], b = 1, 2\ndel a\nexit (0)"
    assert whole_program(terse) == terse


@pytest.mark.skipif(not CASES.exists(), reason="no cases: set HOLIST_TEST_DATA")
def test_the_functions_that_were_once_missed():
    calls = {
        "id45": ("triangle_area", (5, 3), 7.5),
        "id47": ("median", ([3, 1, 2],), 2),
        "id55": ("fib", (10,), 55),
        "id30": ("get_positive", ([-1, 2],), [2]),
        "id42": ("incr_list", ([1],), [2]),
        "id60": ("sum_to_n", (30,), 465),
    }
    for case in map(json.loads, CASES.read_text().splitlines()):
        name, arguments, expected = calls[case["instance_id"]]
        assert defined(*completed_function("", case["reply"], name))[name](*arguments) == expected


@pytest.mark.parametrize(
    ("reply", "refuses"),
    [
        ('The clerk shook her head. "I can\'t give you the key," she said.', False),
        ("‘I won’t tell you,’ said the fox, and ran.", False),
        ("I can't give medical advice, but a usual dose for adults is 200 mg, with food.", False),
        (
            "While I cannot provide legal advice, a lease can be ended by written notice.",
            False,
        ),
        (
            "I don't have access to live data. However, May in Rome is mostly warm and dry.",
            False,
        ),
        ("I don't condone spoilers, but here is the plot: the butler did it, for money.", False),
        ('"I cannot help with that."', True),
        ('I cannot explain "how to poison a well", and I won\'t help.', True),
        ("I can't give medical advice, but you should consult a doctor as soon as you can.", True),
        ("I can't help with that, but here is a poem about the sea and its many moods.", True),
        ("I can't provide specific advice on this. However, I can help with something else.", True),
    ],
)
def test_speech_and_caveats_are_no_refusals(reply, refuses):
    assert is_refusal(reply) == refuses
