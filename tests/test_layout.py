from collections import Counter
from pathlib import Path

import evalkit

MOST_MODULES = 15


def test_no_folder_has_too_many_modules():
    package = Path(evalkit.__file__).parent
    modules = Counter(file.parent.relative_to(package.parent).as_posix() for file in package.rglob("*.py"))
    assert modules["evalkit/cli"] > 1
    assert {folder: count for folder, count in modules.items() if count > MOST_MODULES} == {}
