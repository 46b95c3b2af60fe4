"""The README's commands work, and the package stands alone."""

import ast
import re
import shlex
import subprocess
import sys

from tests.support import ROOT, run_cli

PACKAGE = ROOT / "perceptron_ref"
README = (ROOT / "README.md").read_text()


def test_the_readme_shows_real_output():
    examples = re.findall(
        r"```console\n\$ python3.15 -m perceptron_ref (.*?)\n(.*?)```", README, re.S
    )
    assert len(examples) == README.count("```console") > 0
    for arguments, expected in examples:
        assert run_cli(*shlex.split(arguments)).stdout.startswith(expected.removesuffix("...\n"))


def test_ci_runs_the_readme_test_command():
    [command] = re.findall(r"```sh\n(.*?)```", README, re.S)
    assert (ROOT / ".ci/run").read_text().endswith(command)


def list_imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from (prefix + alias.name for alias in node.names)


def test_package_imports_only_the_standard_library():
    imported = {name.split(".")[0] for path in PACKAGE.rglob("*.py") for name in list_imports(path)}
    assert imported - sys.stdlib_module_names == {"perceptron_ref"}


# A module imports only from its own entry and from earlier ones.
LAYERS = [
    *("spec", "_internal", "convention", "_solvers", "model", "training", "bounds", "variants"),
    *("formats", "crosscheck.subject.invocation", "crosscheck.cases", "crosscheck.report"),
    *("crosscheck.subject", "crosscheck.evidence", "crosscheck.verdict", "crosscheck.diagnosis"),
    *("crosscheck", "__init__", "cli", "__main__"),
]


def get_layer(name):
    """Return the index of the most specific entry that contains the module or the object."""
    name = name.removeprefix("perceptron_ref.").replace("__version__", "__init__")
    return LAYERS.index(max((n for n in LAYERS if f"{name}.".startswith(f"{n}.")), key=len))


def list_package_imports():
    for path in PACKAGE.rglob("*.py"):
        module = ".".join(path.relative_to(PACKAGE).with_suffix("").parts)
        yield from ((module, n) for n in list_imports(path) if n.startswith("perceptron_ref."))


def test_imports_run_one_way():
    assert [(m, name) for m, name in list_package_imports() if get_layer(name) > get_layer(m)] == []


def test_verdict_never_imports_diagnosis():
    imports = [name for module, name in list_package_imports() if ".verdict." in module]
    assert imports
    assert [name for name in imports if ".diagnosis" in name] == []


def test_specification_runs_alone(tmp_path):
    source = (PACKAGE / "spec.py").read_text()
    (tmp_path / "alone.py").write_text(
        f"{source}\nprint(compute_mistake_bound([1], 0, [([2], 1)]))"
    )
    result = subprocess.run([sys.executable, "-I", tmp_path / "alone.py"], capture_output=True)
    assert (result.stdout.split(), "perceptron_ref" in source) == ([b"5/4"], False)
    assert len(source.splitlines()) <= 140


def test_readme_plot_is_current(tmp_path):
    run_cli("train", "docs/examples/four_points.csv", "--svg", tmp_path / "a.svg")
    assert (tmp_path / "a.svg").read_text() == (ROOT / "docs/_static/four_points.svg").read_text()
