"""What Singular and mpmath say about a comparison, from the models' expanded constraints alone."""

import math
import subprocess

import mpmath
import numpy as np
import sympy
from oracles import gradients, independent_equations

SINGULAR_SECONDS = 2


def is_defined_by_constraints(model, point):
    rows = gradients(model.constraints(), point)
    return (np.linalg.matrix_rank(rows) if rows else 0) == model.space.dimension - model.dimension


def _contrast(parameter, cell, levels):
    """The coefficient of a log-linear parameter in the logarithm of a cell, in effect coding."""
    at = dict(zip(cell.names, cell.levels, strict=True))
    indices = zip(parameter.names, parameter.levels or [0] * len(parameter.names), strict=True)
    return math.prod((at[name] == index) - (at[name] == levels[name] - 1) for name, index in indices)


def _log_change(space, direction, cell):
    return sum(value * _contrast(parameter, cell, space.levels) for parameter, value in direction.items())


def _is_table(space):
    return len(space.polynomial_coordinates) > space.dimension


def _velocity(point, direction):
    """A direction in the coordinates of the constraints."""
    if not _is_table(point.space):
        return [direction.get(symbol, 0) for symbol in point]
    changes = {cell: _log_change(point.space, direction, cell) for cell in point}
    mean = sum(point[cell] * changes[cell] for cell in point)
    return [point[cell] * (changes[cell] - mean) for cell in point]


def by_singular(a, b, point, witness):
    """Both orders by local normal forms; overlap by the intersection's local dimension; and if the witness is one."""
    names = sympy.symbols(f"x:{len(point)}")
    moved = {x: name + value for name, (x, value) in zip(names, point.items(), strict=True)}
    simplex = [sum(point) - 1] if _is_table(point.space) else []

    def ideal(model):
        polynomials = (sympy.Poly(f.xreplace(moved), *names) for f in (*model.constraints(), *simplex))
        return ", ".join(str(f.clear_denoms()[1].as_expr()).replace("**", "^") for f in polynomials) or "0"

    script = f"""
        ring R = 0, ({", ".join(map(str, names))}), ds;
        ideal a = {ideal(a)}; ideal b = {ideal(b)}; ideal both = std(a + b);
        proc least(ideal forms) {{
            int found = -1;
            for (int i = 1; i <= ncols(forms); i++) {{
                if (forms[i] != 0 && (found < 0 || ord(forms[i]) < found)) {{ found = ord(forms[i]); }}
            }}
            return(found);
        }}
        least(reduce(b, std(a))); least(reduce(a, std(b))); dim(both); dim(std(jet(a + b, 1)));
        map along = R, {", ".join(map(str, _velocity(point, witness or {})))};
        ideal linear = jet(a + b, 1); ideal initial;
        for (int i = 1; i <= size(both); i++) {{ initial[i] = jet(both[i], ord(both[i])); }}
        size(along(linear)); size(along(initial)); quit;
    """
    try:
        run = subprocess.run(["Singular", "-q"], input=script, text=True, capture_output=True, timeout=SINGULAR_SECONDS)
    except subprocess.TimeoutExpired:
        return None
    forward, backward, dimension, tangent_dimension, off_tangents, off_cone = map(int, run.stdout.split())
    orders = (math.inf if order < 0 else order for order in (forward, backward))
    return *orders, dimension < tangent_dimension, not off_tangents and off_cone > 0


def _moved(point, displacement):
    """The coordinates of the constraints, after a displacement of those of directions."""
    centre = {symbol: mpmath.mpf(value.evalf(mpmath.mp.dps)) for symbol, value in point.items()}
    if not _is_table(point.space):
        return [value + displacement[symbol] for symbol, value in centre.items()]
    cells = [value * mpmath.exp(_log_change(point.space, displacement, cell)) for cell, value in centre.items()]
    return [value / sum(cells) for value in cells]


def _normal_coordinates(model, point, free, normal):
    """The displacements that put the point in the model, given those of the tangent coordinates."""
    simplex = [sum(point) - 1] if _is_table(point.space) else []
    equations = independent_equations([*simplex, *model.constraints()], point)[len(simplex) :]
    function = sympy.lambdify(list(point), equations, "mpmath", dummify=True)

    def residuals(*values):
        return function(*_moved(point, free | dict(zip(normal, values, strict=True))))

    return mpmath.findroot(residuals, [0] * len(normal), solver="mdnewton", tol=mpmath.eps**1.5, maxsteps=20)


def discrepancy_fits(result, rng):
    """Whether the discrepancy is the difference of the two models as graphs, solved in 150 digits."""
    a, b, point = result.a, result.b, result.point
    tangent = a.tangent_space(point).free
    normal = [symbol for symbol in a.coordinates if symbol not in tangent]
    direction = {symbol: sympy.Rational(rng.randint(50, 150), 100) for symbol in tangent}
    expected = [sympy.N(result.discrepancy.get(symbol, sympy.S.Zero).xreplace(direction), 30) for symbol in normal]
    with mpmath.workdps(150):
        radius = mpmath.mpf(10) ** -15
        free = {symbol: radius * value.p / value.q for symbol, value in direction.items()}
        on_a, on_b = (_normal_coordinates(model, point, free, normal) for model in (a, b))
        found = (on_a - on_b) / radius**result.order
        return mpmath.norm(found - mpmath.matrix(expected)) < 1e-6 * mpmath.norm(found)
