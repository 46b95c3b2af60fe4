"""The README's commands work, and the package stands alone."""

import ast
import re
import shlex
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


def test_imports_run_one_way():
    def get_layer(name):
        return {"spec": 0, "formats": 2, "crosscheck": 3, "cli": 4}.get(name.removesuffix(".py"), 1)

    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py", PACKAGE / "__main__.py"}:
        names = [
            name.split(".")[1] for name in list_imports(path) if name.startswith("perceptron_ref.")
        ]
        assert max(map(get_layer, names), default=0) <= get_layer(
            path.relative_to(PACKAGE).parts[0]
        ), path
        assert not names or path.name != "spec.py"


def test_readme_plot_is_current(tmp_path):
    run_cli("train", "docs/examples/four_points.csv", "--svg", tmp_path / "a.svg")
    assert (tmp_path / "a.svg").read_text() == (ROOT / "docs/_static/four_points.svg").read_text()
