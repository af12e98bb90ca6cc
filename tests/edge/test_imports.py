import ast
import sys
from pathlib import Path

import sayonce_edge

OPTIONAL_SPEED_UPS = {"mmh3", "siphash24"}


def test_the_edge_needs_only_the_standard_library():
    imported = set()
    for path in Path(sayonce_edge.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                imported.update(alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module.partition(".")[0])
    assert imported - sys.stdlib_module_names - OPTIONAL_SPEED_UPS == {"sayonce_edge"}
