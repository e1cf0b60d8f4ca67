"""The arguments that the learners share."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ..errors import DataError, LimitError, ModelError
from ..graphs import Graph, as_graph
from ..inference.columns import is_frame, loaded
from ..inference.data import gaussian_sample, table_sample
from ..inference.data_files import Covariance
from ..inference.samples import GaussianSample, TableSample
from ..models import Model
from ..models.ancestral import AncestralModel
from ..models.spaces import CorrelationSpace, TableSpace
from ..models.variables import variable_order
from ..notation.display import Displayed
from ..notation.names import listed

Sample = GaussianSample | TableSample

# A column of whole numbers with more values than this is taken for a measurement.
FEW_LEVELS = 12
MAX_LEVELS = 48
# Past this, rounding in the logarithms of factorials is as large as the evidence for an edge.
MAX_OBSERVATIONS = 1e13
# Counts may be fractions. A smaller one carries no evidence, and products of its shares would underflow.
_LEAST_COUNT = 1e-12


def one_of(name: str, value: Any, *options: Any) -> None:
    if not isinstance(value, str | int | np.integer | np.bool_ | None) or value not in options:
        raise ModelError(f"{name} must be {' or '.join(map(repr, options))}, not {value!r:.40}.")


def is_unlabelled(data: Any) -> bool:
    return isinstance(data, np.ndarray | list | tuple)


def read_table(data: Any, counts: Any, variables: Iterable[Any] | None) -> TableSample:
    """Discrete data, with the levels that they show. `variables` names the axes of an array, or picks columns."""
    names = None if variables is None else variable_order((), variables)[0]
    sample = table_sample(None, data, counts=counts, variables=None if is_unlabelled(data) else names)
    levels = dict(sample.levels)
    if names and is_unlabelled(counts if data is None else data):
        if len(names) != len(levels):
            raise DataError(f"The array has {len(levels)} variables, not the {len(names)} named: {listed(names)}.")
        levels = dict(zip(names, levels.values(), strict=True))
    if len(levels) < 2:
        raise DataError("The data must have at least two variables.")
    if many := [name for name, count in levels.items() if count > MAX_LEVELS]:
        raise LimitError(f"{listed(many)} has over {MAX_LEVELS} levels. This needs discrete data: group the values.")
    if scattered := [name for name, count in levels.items() if count > max(FEW_LEVELS, sample.n / 2)]:
        raise DataError(f"{listed(scattered)} has a new value in most rows. This needs discrete data.")
    if sample.n > MAX_OBSERVATIONS:
        raise LimitError(f"The counts sum to {sample.n:g}, and the limit is {MAX_OBSERVATIONS:g}.")
    kept = sample.counts > _LEAST_COUNT
    return TableSample(levels, sample.rows[kept], sample.counts[kept])


def without_empty_levels(sample: TableSample) -> TableSample:
    seen = [np.bincount(column) > 0 for column in sample.rows.T]
    levels = {name: int(used.sum()) for name, used in zip(sample.variables, seen, strict=True)}
    if constant := [name for name, count in levels.items() if count < 2]:
        raise DataError(f"{listed(constant)} is constant: only one of its levels has a count.")
    columns = np.array([(used.cumsum() - 1)[column] for used, column in zip(seen, sample.rows.T, strict=True)])
    return TableSample(levels, columns.T, sample.counts)


def family_of(graph: Graph, data: Any, covariance: Any, n: Any, counts: Any) -> str:
    """Whether loaded data on a graph's nodes are `"gaussian"` or `"discrete"`, where that is beyond doubt."""
    if covariance is not None or n is not None or isinstance(data, Covariance | GaussianSample):
        return "gaussian"
    if data is None or counts is not None or graph.levels:
        return "discrete"
    if is_unlabelled(data):
        import pandas

        columns = list(pandas.DataFrame(data).items()) if np.ndim(np.array(data, object)) == 2 else []
    elif is_frame(data):
        columns = [(label, column) for label, column in data.items() if str(label) in graph.nodes]
    else:
        return "discrete"
    measured = {
        str(label): column.dtype.kind in "iuf" and bool((column.dropna() % 1).any() or column.nunique() > FEW_LEVELS)
        for label, column in columns
        if column.notna().any()
    }
    if len(set(measured.values())) > 1:
        few = listed(name for name, is_measured in measured.items() if not is_measured)
        raise DataError(
            f"{few} looks discrete, and the other variables continuous. Pass family='gaussian' or family='discrete'."
        )
    return "gaussian" if all(measured.values()) else "discrete"


def graph_of(subject: Any) -> Graph:
    """A graph from anything that has one: text, another library's graph, a model, or a result."""
    if isinstance(subject, AncestralModel):
        declared = subject.structure if getattr(subject.structure, "kind", None) else subject.graph
        levels = getattr(subject.space, "levels", None)
        return Graph.from_edges(declared.edges, nodes=subject.variables, levels=levels, kind=declared.kind)
    if isinstance(subject, Model):
        raise ModelError(
            f"This needs the independence model of a DAG or a MAG, not this one ({subject.reading}). "
            "markov='ordinary' gives the model of a graph's independences."
        )
    return as_graph(getattr(subject, "graph", subject) if isinstance(subject, Displayed) else subject)


def require_no_options(model: Model, family: str | None, variables: Any) -> None:
    """A model settles its own family and the order of its variables."""
    own = "discrete" if isinstance(model.space, TableSpace) else "gaussian"
    if family not in (None, own):
        raise ModelError(f"The model is {own}, not {family}. Leave out family=, or pass its graph.")
    if variables is not None and variable_order((), variables)[0] != model.variables:
        raise ModelError(
            "The model has its own order of variables. Pass variables= when building it, or pass its graph."
        )


def read_for(subject: Any, graph: Graph, family: str | None, variables: Any, **given: Any) -> Sample:
    """Data on the observed nodes of the subject's graph. `given` are `data`, `covariance`, `n` and `counts`.

    An unlabelled array is in the order of `variables`, or of a model's own, or of integer names.
    """
    one_of("family", family, None, "gaussian", "discrete")
    data, covariance, n, counts = loaded(given["data"]), given["covariance"], given["n"], given["counts"]
    if data is None and covariance is None and counts is None:
        raise DataError("Give observations, covariance= with n=, or counts=.")
    if isinstance(subject, Model):
        family = family or ("discrete" if graph.levels else "gaussian")
        variables = subject.variables if variables is None and subject.space.ordered else variables
    names, ordered = variable_order(graph.observed, variables)
    if (family or family_of(graph, data, covariance, n, counts)) == "gaussian":
        space = CorrelationSpace(names, ordered=ordered)
        return gaussian_sample(space, data, covariance=covariance, n=n, counts=counts)
    if covariance is not None or n is not None:
        raise DataError("A discrete model takes observations or counts=, not covariance= or n=.")
    if not ordered and is_unlabelled(counts if data is None else data):
        raise DataError("The order of the variables in an unlabelled array is in doubt. Pass variables=[...].")
    return read_table(data, counts, names)


def listed_models(models: Any) -> list[Model]:
    found = list(models) if isinstance(models, Iterable) else []
    if not found or not all(isinstance(model, Model) for model in found):
        raise ModelError("A class is a list of models, such as [gaussian(graph) for graph in graphs].")
    return found
