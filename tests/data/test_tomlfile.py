from pathlib import Path

import pytest

from holist.core.errors import UsageError
from holist.data.tomlfile import Strict, read_toml


def test_values_nested_too_deep_are_the_user_s_to_mend():
    Path("deep.toml").write_text("a = " + "[" * 5000 + "]" * 5000)
    with pytest.raises(UsageError, match="nested too deep"):
        read_toml(Path("deep.toml"), Strict)
