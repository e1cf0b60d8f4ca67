import subprocess
import sys

import pytest
from typeset import compiled, needs_tex

from algstat.cli import main

COLLIDER, CHAIN = "X -> Z <- Y", "X -> Z -> Y"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run the command in a folder with some files, and give its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    files = {
        "chain.dag": "dag { X -> Z; Z -> Y }",
        "statements.txt": "X _||_ Y\n",
        "matrix.csv": ",X,Y,Z\nX,1,0.01,0.3\nY,0.01,1,0.3\nZ,0.3,0.3,1\n",
        "adjacency.csv": ",X,Y,Z\nX,0,0,1\nY,0,0,0\nZ,0,1,0\n",
        "counts.csv": "X,Y,Z,count\n"
        + "".join(
            f"{k >> 2},{k >> 1 & 1},{k & 1},{n}\n" for k, n in enumerate([400, 100, 100, 400, 100, 400, 400, 100])
        ),
        "empty.txt": "",
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content)

    def run(*arguments):
        try:
            status = main(arguments)
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


def words(output):
    return " ".join(output.split())


@pytest.mark.parametrize("source", [[CHAIN], ["chain.dag"], ["[X][Z|X][Y|Z]"], ["adjacency.csv", "--coding", "ggm"]])
def test_text_and_files_give_the_same_constraint(run, source):
    status, output, _ = run("constraints", *source)
    assert status == 0 and "rho(X, Y) - rho(X, Z)*rho(Y, Z) = 0" in output


@pytest.mark.parametrize("source", ["X _||_ Y", "statements.txt"])
def test_statements_are_models_too(run, source):
    assert "rho(X, Y) = 0" in run("constraints", source)[1]


def test_every_constraint_is_printed_and_expand_opens_determinants(run):
    assert run("constraints", "; ".join(f"{k} -> {k + 1}" for k in range(9)))[1].count("_||_") == 36
    assert "det(" in run("constraints", "a _||_ b | c, d, e, f")[1]
    assert "det(" not in run("constraints", "a _||_ b | c, d, e, f", "--expand")[1]


def test_options_choose_the_model(run):
    assert run("constraints", CHAIN, "--levels", "Z=3")[1].count("= 0") == 3
    assert "rho(a, b)*rho(c, d)" in run("constraints", "h -> a; h -> b; h -> c; h -> d", "--latent", "h")[1]
    assert r"\rho_{XY \cdot Z}" in run("constraints", CHAIN, "--latex")[1]


@pytest.mark.parametrize(
    ("arguments", "order"),
    [
        ([COLLIDER, "chain.dag"], "2"),
        ([COLLIDER, CHAIN, "--discrete"], "1"),
        ([COLLIDER, CHAIN, "--at", "Z -> Y"], "1"),
        (["1 -> 3 -- 4 <- 2"] * 2 + ["--markov", "lwf,amp"], "2"),
        (["X -- Z -- Y", CHAIN, "--kind", "cpdag"], "infinite"),
    ],
)
def test_compare(run, arguments, order):
    assert f"order {order} one-sided" in words(run("compare", *arguments)[1])


def test_select_reads_covariances_and_frequencies(run):
    assert "choose a" in run("select", COLLIDER, CHAIN, "matrix.csv", "-n", "1000")[1]
    assert "cannot say" in run("select", COLLIDER, CHAIN, "matrix.csv", "-n", "1000", "--alpha", "0.0001")[1]
    assert "choose b" in run("select", CHAIN, COLLIDER, "counts.csv", "--discrete")[1]


@needs_tex
def test_a_report_has_models_fits_a_comparison_and_a_selection(run, tmp_path):
    arguments = "report", COLLIDER, CHAIN, "--data", "matrix.csv", "-n", "1000", "--title", "R&D"
    assert run(*arguments, "-o", "out.tex")[:2] == (0, "Saved out.tex\n")
    source = (tmp_path / "out.tex").read_text(encoding="utf-8")
    assert source == run(*arguments)[1]
    assert all(part in source for part in [r"R\&D", "tikzpicture", "Fit", "Comparison", "Selection"])
    compiled(source)


def test_a_report_says_when_models_cannot_be_compared(run):
    assert "not compared" in run("report", CHAIN, "a -> b")[1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["constraints", "graph"], "cannot read graph"),
        (["constraints", "my--graph.txt"], "cannot read my--graph.txt"),
        (["constraints", "empty.txt"], "holds no graph"),
        (["constraints", " "], "empty"),
        (["constraints", "a -> -> b"], "column 6"),
        (["constraints", "a -> b -> a"], "cycle"),
        (["constraints", "a -> b -- c"], "markov= is --markov"),
        (["constraints", "adjacency.csv"], "coding"),
        (["constraints", CHAIN, "--latent", "U"], "node U"),
        (["constraints", CHAIN, "--levels", "1"], "levels"),
        (["constraints", CHAIN, "--markov", "lwf,amp"], "one for each"),
        (["compare", CHAIN, "a -> b"], "variables"),
        (["compare", CHAIN, COLLIDER, "--budget", "-1"], "budget"),
        (["select", CHAIN, COLLIDER, "matrix.csv"], "n= is --n"),
        (["select", CHAIN, COLLIDER, "absent.csv"], "absent.csv"),
        (["select", CHAIN, COLLIDER, "matrix.csv", "-n", "50", "--alpha", "2"], "alpha"),
        (["report", CHAIN, "-o", "out.doc"], ".tex or .pdf"),
    ],
)
def test_bad_input_gets_a_message_and_status_one(run, arguments, cause):
    status, output, errors = run(*arguments)
    assert (status, output) == (1, "") and errors.startswith("algstat: error: ") and cause in errors


@pytest.mark.parametrize("arguments", [[], ["solve"], ["compare", CHAIN], ["constraints", CHAIN, "--levels", "X="]])
def test_bad_usage_gets_status_two(run, arguments):
    status, _, errors = run(*arguments)
    assert status == 2 and "usage: algstat" in errors


def test_help_loads_none_of_the_library():
    script = "import sys, algstat.cli; algstat.cli._parser().format_help(); print({'sympy', 'numpy'} & {*sys.modules})"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


def test_equations_that_do_not_define_the_model_say_so(run):
    assert "need not define it" in run("constraints", "f -> a; f -> b; f -> c", "--latent", "f")[1]
    assert "need not define it" not in run("constraints", CHAIN)[1]


def test_levels_may_name_a_node_of_one_graph_alone(capsys):
    assert main(["report", "u -> a; u -> b", "a -> c", "--latent", "u", "--levels", "u=3"]) == 0
    assert "3 classes" in capsys.readouterr().out
