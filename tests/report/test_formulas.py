import math
import re
from fractions import Fraction

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from algstat import Graph, Independence, Independences, ModelError, acf, gaussian, lam, prob, rho
from algstat.notation import markdown, terminal, typesetting
from algstat.notation.formulas import joined, latex_formula, plain_formula
from algstat.notation.fragments import Equation, Paragraph, Table
from algstat.notation.inline import plain, runs
from algstat.notation.lines import written
from algstat.notation.numerals import latex_number
from algstat.notation.symbols import partial_correlation

x, y, z = sympy.symbols("x y z")


def latex(expression):
    return joined(latex_formula(expression))


expressions = st.recursive(
    st.sampled_from([x, y, z, sympy.sqrt(2), 3 ** sympy.Rational(2, 3)])
    | st.fractions(-9, 9, max_denominator=5).map(sympy.Rational),
    lambda parts: (
        st.builds(sympy.Add, parts, parts)
        | st.builds(sympy.Mul, parts, parts)
        | st.builds(sympy.Pow, parts.filter(lambda part: part != 0), st.sampled_from([-2, -1, 2, sympy.S.Half]))
    ),
    max_leaves=10,
)


def as_seen(source):
    """LaTeX in Python's notation. Spaces go first, since TeX shows none."""
    source = re.sub(r" |\\left|\\right", "", source).replace(r"\cdot", "*")
    group = r"\{([^{}]*)\}"
    rules = {rf"\\t?frac{group}{group}": r"((\1)/(\2))", rf"\\sqrt{group}": r"((\1)**(1/2))", rf"\^{group}": r"**(\1)"}
    rules[rf"\\sqrt\[(\d+)\]{group}"] = r"((\2)**(1/\1))"
    for _ in range(source.count("{")):
        for pattern, replacement in rules.items():
            source = re.sub(pattern, replacement, source)
    return re.sub(r"(?<=[\dxyzi)])(?=[xyzi(])|(?<=[xyzi)])(?=\d)", "*", source).replace("i", "I")


@given(st.lists(expressions, min_size=4, max_size=4))
def test_plain_text_and_latex_read_back_as_the_same_function(batch):
    place = {x: 0.37, y: 1.93, z: 2.71}
    for expression in batch:
        for text in joined(plain_formula(expression)), as_seen(latex(expression)):
            assert complex(sympy.parse_expr(text).subs(place)) == pytest.approx(complex(expression.subs(place)))


def test_distinct_coordinates_look_distinct():
    symbols = [lam(12), lam(1, 2), lam("AB"), lam("A", "B"), lam(1, margin=[1, 2]), rho("a,b", "c"), rho("a", "b,c")]
    symbols += [lam(name) for name in ("a", "ǎ", "α", "ά", "tuổi", "tuoi")]
    seen = {re.sub(r"(?<!\\)[{}]|\\(?:math|text)it", "", latex(symbol)) for symbol in symbols}
    assert len(seen) == len(symbols) and latex(acf(12)) == r"\gamma_{12}"


@pytest.mark.parametrize("make", [lambda: lam([1, 2]), lambda: lam(1, 2, margin=3), lambda: prob([1])])
def test_a_malformed_coordinate_is_refused(make):
    with pytest.raises(ModelError):
        make()


@pytest.mark.parametrize("render", [terminal.render, markdown.render, typesetting.render])
def test_numbers_of_any_length_are_written_in_full(render):
    huge = 7 * (10**5000 - 1) // 9
    assert render([Equation(huge * x, Fraction(1, huge)), Table([[huge]])]).count("7") == 15_000


@given(st.lists(st.tuples(st.integers(-9, 9), *[st.integers(0, 3)] * 3), min_size=1, max_size=12))
def test_terms_come_lowest_degree_first(terms):
    polynomial = sympy.Add(*(c * x**i * y**j * z**k for c, i, j, k in terms))
    degrees = [sympy.total_degree(sympy.parse_expr("".join(term)), x, y, z) for term in plain_formula(polynomial)]
    assert degrees == sorted(degrees) and len(degrees) == len(sympy.Add.make_args(polynomial))


def test_example_3_2_is_in_the_notation_of_the_paper():
    assert latex(rho(1, 4) - rho(2, 4) * rho(1, 2) - rho(1, 4) * rho(2, 3) ** 2) == (
        r"\rho_{14} - \rho_{12} \rho_{24} - \rho_{14} \rho_{23}^{2}"
    )


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (x / 2 - 3 * y**2 / 4 + 1, r"1 + \tfrac{1}{2} x - \tfrac{3}{4} y^{2}"),
        (-x / (1 - y), r"-\frac{x}{1 - y}"),
        ((x + y) ** 2 * z, "z (x + y)^{2}"),
        ((x + 1) / ((y + 1) * (z + 1)), r"\frac{1 + x}{(1 + y) (1 + z)}"),
        (sympy.Symbol("theta1") >= 1e-9 * x, r"\theta_{1} \geq 10^{-9} x"),
        (sympy.Symbol(r"\phi_{12}") ** 2, r"\phi_{12}^{2}"),
        (lam("A", margin="A") ** 2, r"{\lambda_{A}^{A}}^{2}"),
        (rho(2, 10) + rho(2, 9), r"\rho_{29} + \rho_{2,{10}}"),
        (3 * 2 ** sympy.Rational(2, 3), r"3 \cdot 2^{\frac{2}{3}}"),
        (x * sympy.AlgebraicNumber(1 + sympy.sqrt(2)), r"(1 + \sqrt{2}) x"),
        (sympy.Symbol("ab") * sympy.Symbol("cd"), r"\mathit{ab}\, \mathit{cd}"),
        (sympy.Float("2.5e-400") * x, r"2.5 \times 10^{-400} x"),
        (sympy.Symbol("a-b") ** 2, r"(\textit{a-b})^{2}"),
        (sympy.nan, r"\text{NaN}"),
    ],
)
def test_latex_of_expressions(expression, expected):
    assert latex(expression) == expected


@pytest.mark.parametrize("wrap", [lambda s: s, sympy.sqrt, sympy.log, lambda s: sympy.Function(s.name)(x)])
def test_the_name_of_a_symbol_is_never_a_command(wrap):
    assert r"\input" not in latex(wrap(sympy.Symbol(r"\input{notes}")))


def test_partial_correlations_have_commas_only_for_long_names():
    assert partial_correlation(4, 1, [3, 2]).latex == r"\rho_{14 \cdot 23}"
    assert partial_correlation("a", "b", ["age"]).latex == r"\rho_{a,b \cdot \mathit{age}}"
    assert partial_correlation(1, 2).plain == "rho(1, 2)"


def test_a_large_minor_is_named_by_its_rows_and_columns():
    (constraint,) = gaussian(Independences("8 _||_ 9 | 1, 2, 3, 4, 5, 6, 7")).constraints().by_statement
    assert latex(constraint.compact) == r"\det \Pi[8, 1, 2, 3, 4, 5, 6, 7;\, 9, 1, 2, 3, 4, 5, 6, 7]"


@pytest.mark.parametrize(
    ("value", "text", "mathematics"),
    [
        (0.025567, "0.02557", "0.02557"),
        (-20699.7, "-20700", "-20{,}700"),
        (5.6e18, "5.6e+18", r"5.6 \times 10^{18}"),
        (1_024_000, "1024000", "1{,}024{,}000"),
        (Fraction(3, 2), "3/2", "3/2"),
        (-math.inf, "-inf", r"-\infty"),
        (-0.0, "0", "0"),
    ],
)
def test_numbers(value, text, mathematics):
    assert (plain(value), latex_number(value)) == (text, mathematics)


def test_collections_graphs_and_statements_are_inline_parts():
    assert plain({rho(1, 2): 1, x: 0.5}) == "rho(1, 2) = 1, x = 0.5"
    assert written(runs({rho(1, 2): 1})) == r"$\rho_{12} = 1$"
    assert plain(frozenset("ba")) == "{a, b}"
    assert written(runs(Graph("a <-> b; c"))) == r"$a \leftrightarrow b,\; c$"
    assert written(runs(("if ", Independence(1, 2)))) == r"if $1 \mathrel{\perp\!\!\!\perp} 2$"


def test_the_terminal_wraps_without_losing_or_splitting_anything():
    polynomial = sympy.Add(*(rho(1, k) * rho(2, k) for k in range(3, 30)))
    fragments = [Paragraph("word " * 60), Equation(polynomial), Table([("label", "value " * 50)])]
    lines = terminal.render(fragments).splitlines()
    assert max(map(len, lines)) <= terminal.COLUMNS
    assert all(line.count("(") == line.count(")") and not line.endswith("+") for line in lines)
    assert " ".join(lines).split() == f"{'word ' * 60} {plain(polynomial)} = 0 label {'value ' * 50}".split()


def test_a_product_that_breaks_goes_on_with_a_sign_and_a_number_with_none():
    product = sympy.Mul(*(rho(1, k) for k in range(2, 22)))
    assert written(runs(product)).count(r"\times") == 19
    assert r"\times" not in written(runs([10**100, Graph(f"{'a' * 40} -> {'b' * 40}"), Independence("a" * 40, "b")]))
