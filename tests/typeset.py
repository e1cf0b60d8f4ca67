"""Compiling LaTeX in tests."""

import re
import shutil
import subprocess

import pytest

from algstat.report.engine import compile_pdf

needs_tex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
needs_poppler = pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext")


def compiled(source, files=None, engine="pdflatex"):
    """The PDF, after checking that nothing runs off a line or a page, and that no character is missing."""
    pdf, log = compile_pdf(engine, source, files or {})
    faults = re.findall(r"^(?:Overfull|Missing character).*\n.*", log, re.MULTILINE)
    assert not faults, "\n".join(faults[:5])
    return pdf


def in_paper(fragment, options=""):
    """A document of a user's, with only the packages that the fragment's first line asks for."""
    packages = "".join(re.findall(r"\\usepackage\S*\}", fragment.splitlines()[0]))
    start = rf"\documentclass[{options}]{{article}}{packages}\usepackage{{lmodern}}\begin{{document}}"
    return f"{start}\n{fragment}\n\\end{{document}}\n"


def text_of(pdf):
    return subprocess.run(
        ["pdftotext", "-layout", "-", "-"], input=pdf, capture_output=True, check=True
    ).stdout.decode()
