"""Sphinx configuration. The build needs no network."""

import os
import sys
from pathlib import Path

DOCS = Path(__file__).parent
sys.path[:0] = [str(DOCS.parent), str(DOCS / "_ext")]
os.environ["PYTHONPATH"] = str(DOCS.parent)  # for the commands that the pages run

project = html_title = "perceptron_ref"
extensions = ["sphinx.ext.autodoc", "sphinx.ext.doctest", "generated", "mathml"]
exclude_patterns = ["_build"]
default_role = "code"

html_theme = "furo"
html_static_path = ["_static"]
html_css_files = ["manual.css"]
html_show_copyright = False
html_math_renderer = "mathml"

autodoc_member_order = "bysource"
autodoc_typehints = "none"
toc_object_entries_show_parents = "hide"

doctest_test_doctest_blocks = "default"
doctest_global_setup = """
from fractions import Fraction
from perceptron_ref import *
"""
