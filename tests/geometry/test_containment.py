import ast
from pathlib import Path

import hypergraph_xmc as hx

PACKAGE = Path(hx.__file__).parent
TELLING = {"poincare", "euclidean", "ball", "flat", "curved", "CURVED", "hyperbolic"}


def words(node):
    for part in ast.walk(node):
        yield from (getattr(part, name, None) for name in ("id", "attr"))
        if isinstance(part, ast.Constant):
            yield part.value


def test_no_code_outside_the_geometry_folder_asks_which_geometry_is_in_use():
    asking = [
        f"{path.relative_to(PACKAGE)}:{node.lineno}"
        for path in PACKAGE.rglob("*.py")
        # The reader of coordinates only refuses polar ones in a flat space.
        if path.parent.name != "geometry" and path.name != "embedding_files.py"
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.If | ast.IfExp | ast.Compare)
        and TELLING & (used := set(words(getattr(node, "test", node))))
        and "layout" not in used
    ]
    assert not asking
