"""The length of a text in words, in scripts with spaces and without."""

import re

_CHARACTERS_IN_A_WORD = {
    re.compile("[\u3400-\u4dbf\u4e00-\u9fff]"): 2,  # Chinese
    re.compile("[\u3040-\u30ff]"): 3,  # Japanese kana
    re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]"): 5,  # Thai, Lao, Burmese and Khmer
}


def word_count(text: str) -> int:
    """Roughly, where words are not spaced."""
    spaced = len(text.split())
    if text.isascii():
        return spaced
    unspaced = sum(len(each.findall(text)) / size for each, size in _CHARACTERS_IN_A_WORD.items())
    return max(spaced, round(unspaced))
