"""The `algstat` command. It imports the library only once its arguments are in order, so that help is instant."""

import argparse
import io
import os
import re
import sys
from collections.abc import Collection, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import algstat

from .errors import AlgstatError, ModelError

_STRUCTURE = "a graph such as 'a -> b <- c', statements such as 'a _||_ b | c', or a file of either"
_SYNTAX = re.compile(r"->|<-|--|o-o|_\|\|_|[⊥⫫→←↔;\[{~\n]")
_FILE_NAME = re.compile(r"[^\s<>|;]+\.[A-Za-z]{2,7}")
_STATEMENT = re.compile(r"_\|\|_|⊥|⫫")
_KEYWORD = re.compile(r"\b(coding|counts|format|kind|latent|levels|markov|n|rule|variables|ignore_constraints)=")


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _levels(text: str) -> int | dict[str, int]:
    try:
        if "=" not in text:
            return int(text)
        levels = {name.strip(): int(count) for name, count in (item.rsplit("=", 1) for item in _names(text))}
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected a number, or a list such as X=3,Y=4, not {text!r}") from None
    if len(levels) < len(_names(text)):
        raise argparse.ArgumentTypeError(f"{text!r} names a variable twice")
    return levels


def _model_options() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(add_help=False)
    add = parser.add_argument_group("how to read the models").add_argument
    add("--discrete", action="store_true", help="discrete models; the default is Gaussian")
    add("--levels", type=_levels, metavar="N|X=N,...", help="numbers of levels; implies --discrete")
    add("--latent", type=_names, action="extend", default=[], metavar="U,...", help="nodes that are not observed")
    add("--selection", type=_names, action="extend", default=[], metavar="S,...", help="nodes that are selected on")
    add("--variables", type=_names, metavar="X,...", help="the observed variables in order; may add isolated ones")
    add("--markov", type=_names, metavar="M,...", help="lwf, amp, type3, mvr, ordinary or nested; one, or one each")
    add("--kind", choices=["cpdag", "pag"], help="each graph stands for its class")
    add("--format", help="the format of the graphs, if their content does not tell")
    add("--coding", help="the coding of adjacency matrices, such as ggm or causal-learn")
    add("--ignore-constraints", action="store_true", help="read lavaan models without their fixed values")
    return parser


def _add_comparison_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--at", metavar="MODEL", help="compare at a generic point of this model, not at independence")
    parser.add_argument("--seed", type=int, help="the seed of the random tests")
    parser.add_argument("--budget", type=float, metavar="SECONDS", help="the work allowed for each question")


def _add_data_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-n", "--n", type=int, help="the sample size of a covariance matrix")
    parser.add_argument("--counts", metavar="COLUMN", help="the column of frequencies")
    parser.add_argument("--no-counts", dest="counts", action="store_const", const=False, help="each row is one case")
    parser.add_argument("--alpha", type=float, help="the greatest chance of choosing the false model (default 0.05)")
    parser.add_argument("--rule", help="the selection rule; by default the most powerful that is valid for the pair")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="algstat", description="Constraints, local geometry and model selection.")
    parser.add_argument("--version", action="version", version=f"algstat {algstat.__version__}")
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, run: Any, summary: str, *models: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, parents=[_model_options()], help=summary, description=summary)
        added.set_defaults(run=run, latex=False)
        for model in models:
            added.add_argument("models", action="append", metavar=model, help=_STRUCTURE)
        if models:
            added.add_argument("--latex", action="store_true", help="print LaTeX to paste into a paper")
        return added

    constraints = command("constraints", _constraints, "the polynomials that vanish on a model", "MODEL")
    constraints.add_argument("--expand", action="store_true", help="print even the longest polynomials in full")
    _add_comparison_options(command("compare", _compare, "how alike two models are near a point", "A", "B"))
    select = command("select", _select, "choose between two models with an error guarantee", "A", "B")
    select.add_argument("data", metavar="DATA", help="a file of observations, frequencies or covariances")
    _add_data_options(select)
    report = command("report", _report, "a LaTeX document on some models, and on each pair of them")
    report.add_argument("models", nargs="+", metavar="MODEL", help=_STRUCTURE)
    report.add_argument("-o", "--output", metavar="FILE", help="a .tex or .pdf file; by default the source is printed")
    report.add_argument("--title", default="", help="the title of the document")
    report.add_argument("--font", help="an installed font, for names in scripts that pdflatex lacks")
    report.add_argument("--data", metavar="FILE", help="also fit the models to these data, and select between them")
    _add_comparison_options(report)
    _add_data_options(report)
    return parser


def _given(options: argparse.Namespace, *names: str) -> dict[str, Any]:
    """The options that were given; the library has the defaults of the others."""
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def _structure(argument: str, options: argparse.Namespace) -> Any:
    """What has no edge or statement in it is a path, so that a mistyped file is never read as a node."""
    from .notation.files import read_text

    if not argument.strip():
        raise ModelError(f"a model is {_STRUCTURE}, but the argument is empty.")
    reading = _given(options, "format", "coding", "ignore_constraints")
    if os.path.isfile(argument) or not _SYNTAX.search(argument) or _FILE_NAME.fullmatch(argument):
        text = read_text(argument)
        if not _is_statements(text):
            # A pipe can be read only once; a file is read again for errors that name it.
            is_file = os.path.isfile(argument)
            return algstat.read_graph(Path(argument), **reading) if is_file else algstat.parse_graph(text, **reading)
        argument = text
    return algstat.Independences(argument) if _is_statements(argument) else algstat.parse_graph(argument, **reading)


def _is_statements(text: str) -> bool:
    return _STATEMENT.search(re.sub(r'"[^"\n]*"|#.*', "", text)) is not None


def _models(arguments: Sequence[str], options: argparse.Namespace) -> list[Any]:
    structures = [_structure(argument, options) for argument in arguments]
    nodes = {node for structure in structures for node in getattr(structure, "nodes", ())}
    if unknown := [name for name in options.latent + options.selection if name not in nodes]:
        raise ModelError(f"no graph has the node {unknown[0]}, which --latent or --selection names.")
    readings = options.markov or [None]
    if len(readings) not in (1, len(structures)):
        raise ModelError(f"--markov takes one reading, or one for each of the {len(structures)} models.")
    if options.kind and not nodes:
        raise ModelError("--kind says how to read a graph, and statements need no reading.")
    pairs = zip(structures, readings * len(structures), strict=False)
    return [
        _model(s, markov, options, foreign=nodes.difference(_nodes(s), options.variables or ())) for s, markov in pairs
    ]


def _nodes(structure: Any) -> tuple[str, ...]:
    return structure.nodes if isinstance(structure, algstat.Graph) else structure.variables


def _model(
    structure: Any, markov: str | None, options: argparse.Namespace, like: Any = None, foreign: Collection[str] = ()
) -> Any:
    """`like` is a model whose variables and levels this one takes. `foreign` are nodes that only other graphs have."""
    if isinstance(structure, algstat.Graph):
        structure = structure.replace(
            latent=structure.latent | set(options.latent).intersection(structure.nodes),
            selection=structure.selection | set(options.selection).intersection(structure.nodes),
            kind=options.kind or structure.kind,
        )
    settings = {"variables": like.variables if like else options.variables, "markov": markov}
    if options.discrete or options.levels is not None:
        levels = like.space.levels if like else options.levels
        if isinstance(levels, dict):
            levels = {name: count for name, count in levels.items() if name not in foreign}
        return algstat.discrete(structure, levels=levels, **settings)
    return algstat.gaussian(structure, **settings)


def _shown(options: argparse.Namespace, result: Any) -> str:
    from .notation import terminal

    return result.latex() if options.latex else terminal.render(result.fragments(brief=False))


def _constraints(options: argparse.Namespace) -> str:
    from .notation import terminal, typesetting
    from .notation.fragments import Equation, Fragment, Heading, Paragraph

    (model,) = _models(options.models, options)
    constraints = model.constraints()
    fragments: list[Fragment]
    if options.expand and constraints.by_statement:
        fragments = [Equation(polynomial, label=statement) for statement, polynomial in constraints.items()]
    else:
        fragments = list(constraints.fragments(brief=False))
    fragments += [Equation(relation.lhs, relation.rhs, relation.rel_op) for relation in model.inequalities()]
    if not model.is_implicit:
        fragments.append(Paragraph("The model satisfies these conditions, but they need not define it."))
    return typesetting.standalone(fragments) if options.latex else terminal.render([Heading(model.reading), *fragments])


def _comparison(a: Any, b: Any, options: argparse.Namespace) -> Any:
    at = None if options.at is None else _model(_structure(options.at, options), None, options, like=a)
    return algstat.compare(a, b, at, **_given(options, "seed", "budget"))


def _selection(a: Any, b: Any, data: Any, options: argparse.Namespace) -> Any:
    return algstat.select(a, b, data, **_given(options, "n", "counts", "alpha", "rule"))


def _compare(options: argparse.Namespace) -> str:
    a, b = _models(options.models, options)
    return _shown(options, _comparison(a, b, options))


def _select(options: argparse.Namespace) -> str:
    a, b = _models(options.models, options)
    return _shown(options, _selection(a, b, algstat.read_data(options.data), options))


def _report(options: argparse.Namespace) -> str:
    models = _models(options.models, options)
    data = None if options.data is None else algstat.read_data(options.data)
    things: list[Any] = []
    for number, model in enumerate(models, 1):
        things += [algstat.Heading(f"Model {number}")] * (len(models) > 1)
        things += [model] if data is None else [model, model.fit(data, **_given(options, "n", "counts"))]
    for (first, a), (second, b) in combinations(enumerate(models, 1), 2):
        things.append(algstat.Heading(f"Model {first} (a) and model {second} (b)"))
        if a.space.signature != b.space.signature:
            things.append("They are not compared, since their variables or levels differ.")
        else:
            things += [_comparison(a, b, options)] + ([] if data is None else [_selection(a, b, data, options)])
    document = algstat.report(things, title=options.title, font=options.font)
    return document.latex() if options.output is None else f"Saved {document.save(options.output)}"


def _advice(error: AlgstatError) -> str:
    """The library's messages name its keywords."""
    keywords = dict.fromkeys(_KEYWORD.findall(str(error)))
    options = ", and ".join(f"{keyword}= is --{keyword.replace('_', '-')}" for keyword in keywords)
    return f"{error} (Here {options}.)" if options else str(error)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command. The exit status is 0, or 1 for bad input, 2 for bad usage and 130 after Ctrl-C."""
    options = _parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        print(options.run(options).rstrip("\n"), flush=True)
    except AlgstatError as error:
        print(f"algstat: error: {_advice(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader, such as `head`, has left. Python would report the pipe again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


if __name__ == "__main__":
    sys.exit(main())
