import ast
from graphlib import TopologicalSorter
from pathlib import Path

import wiperqc

# A package imports only from those before it.
LAYERS = [
    "simulator",
    "audio",
    "acoustics",
    "quality",
    "features",
    "dataset",
    "measurement",
    "scoring",
    "detectors",
    "health",
    "model",
    "training",
    "explain",
    "inspection",
    "gauging",
    "report",
    "evaluation",
    "station",
    "api",
    "cli",
]


def imports_of(path):
    """The package's own modules that the file imports, even lazily, but not for type checking alone."""
    tree = ast.parse(path.read_text(encoding="utf-8"))
    tree.body = [node for node in tree.body if not isinstance(node, ast.If)]
    return {node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}


def test_no_modules_import_each_other():
    root = Path(wiperqc.__file__).parent
    names = {path: ".".join(path.relative_to(root.parent).with_suffix("").parts) for path in root.rglob("*.py")}
    order = list(TopologicalSorter({name: imports_of(path) for path, name in names.items()}).static_order())
    assert order.index("wiperqc.model.contents") < order.index("wiperqc.model.file")


def test_packages_import_only_from_the_layers_below():
    upward = [
        f"{path.name} in {layer} imports {node.module}"
        for depth, layer in enumerate(LAYERS)
        for path in (Path(wiperqc.__file__).parent / layer).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.ImportFrom)
        and node.module.removeprefix("wiperqc.").split(".")[0] in LAYERS[depth + 1 :]
    ]
    assert upward == []
