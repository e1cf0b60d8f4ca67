"""The package as a whole: its names, its start-up, its docs' links, and Ctrl-C."""

import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import algstat

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def python(code):
    return subprocess.run([sys.executable, "-c", code], text=True, capture_output=True, check=True).stdout.split()


def test_the_reference_lists_every_public_name():
    listed = set(re.findall(r"`(\w+)`", (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")))
    assert set(algstat.__all__) - listed == set()


def test_a_comparison_of_graphs_loads_nothing_heavy():
    code = """if True:
        import sys, algstat
        print(*{"numpy", "sympy"} & sys.modules.keys())
        algstat.compare(algstat.gaussian("1 -> 2 -> 3"), algstat.gaussian("1 -> 2 <- 3")).order
        print(*{"scipy", "pandas", "matplotlib", "networkx", "z3", "joblib"} & sys.modules.keys())
    """
    assert python(code) == []


def test_the_function_report_is_not_hidden_by_its_package():
    assert python("import algstat.report.document, algstat; print(callable(algstat.report))") == ["True"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([\w./-]+)(?:#([\w-]+))?\)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings], anchor


def test_the_table_of_the_papers_names_tests_that_exist():
    source = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "tests").rglob("test_*.py"))
    named = re.findall(r"`(test_\w+)`", (ROOT / "docs" / "papers.md").read_text(encoding="utf-8"))
    assert named and [name for name in named if f"def {name}" not in source] == []


def test_the_demo_prints_both_comparisons():
    assert " ".join(python((ROOT / "examples" / "demo.py").read_text(encoding="utf-8"))).count("near-equivalent") == 2


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_stops_a_long_expansion():
    code = """if True:
        import signal
        from algstat import rho, taylor
        signal.signal(signal.SIGINT, signal.default_int_handler)
        expansion = taylor(1 / (1 - sum(rho(0, i) for i in range(1, 30))), budget=1e6)
        print("started", flush=True)
        expansion.polynomial(12)
    """
    with subprocess.Popen(
        [sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as child:
        child.stdout.readline()
        child.send_signal(signal.SIGINT)
        try:
            assert "KeyboardInterrupt" in child.communicate(timeout=30)[1]
        finally:
            child.kill()
