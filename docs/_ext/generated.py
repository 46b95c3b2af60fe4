"""Directives whose content comes from running or reading the project."""

import shlex
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import ClassVar

import figures
from docutils import nodes
from sphinx.util.docutils import SphinxDirective

from perceptron_ref.crosscheck.diagnosis.causes import CAUSE_FIELDS, CAUSES

DOCS = Path(__file__).parent.parent


class Run(SphinxDirective):
    """Show a `perceptron-ref` command with its real output. It may end with "> FILE"."""

    required_arguments, final_argument_whitespace = 1, True
    option_spec: ClassVar = {"status": int, "lines": int, "directory": str}

    def run(self):
        text, directory = self.arguments[0], self.options.get("directory", "")
        command, _, output_name = text.partition(" > ")
        directory = copy_examples() / directory
        result = subprocess.run(
            [sys.executable, "-m", "perceptron_ref", *shlex.split(command)],
            cwd=directory,
            capture_output=True,
            text=True,
        )
        if result.returncode != self.options.get("status", 0):
            raise self.error(f"exit status {result.returncode}: {result.stdout}{result.stderr}")
        if output_name:
            (directory / output_name).write_text(result.stdout)
        lines = [] if output_name else (result.stdout + result.stderr).splitlines()
        text = "\n".join([f"$ perceptron-ref {text}", *lines[: self.options.get("lines")]])
        return [nodes.literal_block(text, text, language="console")]


@cache
def copy_examples():
    """Return a copy of docs/examples, in which the commands may write files."""
    return Path(shutil.copytree(DOCS / "examples", DOCS / "_build/examples", dirs_exist_ok=True))


class Causes(SphinxDirective):
    """The checker's causes: those that are "conventions", or the "faults"."""

    required_arguments = 1

    def run(self):
        items = []
        for name, cause in CAUSES.items():
            if (name in CAUSE_FIELDS) == (self.arguments[0] == "conventions"):
                paragraph = nodes.paragraph(text=f"{cause.behavior} To conform: {cause.remedy}")
                term = nodes.term("", "", nodes.literal(text=name))
                term += nodes.Text(f" ({CAUSE_FIELDS.get(name, cause.stage)})")
                items.append(nodes.definition_list_item("", term, nodes.definition("", paragraph)))
        return [nodes.definition_list("", *items)]


class Checked(SphinxDirective):
    """The source of theorem N's machine proofs, and of any property test, folded away."""

    required_arguments, optional_arguments = 1, 1

    def run(self):
        number, *sampled = self.arguments
        source = (DOCS.parent / "tests/proofs/test_theorems.py").read_text()
        names = [part.partition("(")[0] for part in source.split("\ndef ")]
        proofs = [name for name in names if name.startswith(f"test_{number}_")]
        if not proofs:
            raise self.error(f"theorem {number} has no proof")
        summary = f"Proved by {', '.join(proofs)}." + "".join(f" Sampled by {n}." for n in sampled)
        text = f".. raw:: html\n\n   <details><summary>{summary}</summary>\n\n"
        listings = [("proofs/test_theorems.py", name) for name in proofs]
        for name in sampled:
            is_core = f"def {name}(" in (DOCS.parent / "tests/test_spec_properties.py").read_text()
            listings.append(
                ("test_spec_properties.py" if is_core else "properties/test_theorems.py", name)
            )
        for path, name in listings:
            text += f".. literalinclude:: /../tests/{path}\n   :pyobject: {name}\n\n"
        return self.parse_text_to_nodes(text + ".. raw:: html\n\n   </details>\n")


class Drawing(SphinxDirective):
    """A figure from figures.py. The content is its alt text."""

    required_arguments, has_content = 1, True

    def run(self):
        self.assert_has_content()
        path = DOCS / f"_build/figures/{self.arguments[0]}.svg"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(figures.FIGURES[self.arguments[0]](), encoding="utf-8")
        options = f"   :align: center\n   :alt: {' '.join(self.content)}\n"
        return self.parse_text_to_nodes(f".. image:: /{path.relative_to(DOCS)}\n{options}")


def setup(app):
    for directive in Run, Causes, Checked, Drawing:
        app.add_directive(directive.__name__.lower(), directive)
