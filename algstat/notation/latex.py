"""Users' text in LaTeX. It needs only amsmath, amssymb and the T1 font encoding, and is never run as commands."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache, reduce
from itertools import groupby

from .names import natural_key

_GREEK = {
    "α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "ε": "varepsilon", "ϵ": "epsilon", "ζ": "zeta", "η": "eta",
    "θ": "theta", "ϑ": "vartheta", "ι": "iota", "κ": "kappa", "λ": "lambda", "μ": "mu", "µ": "mu", "ν": "nu", "ξ": "xi",
    "π": "pi", "ρ": "rho", "σ": "sigma", "ς": "varsigma", "τ": "tau", "υ": "upsilon", "φ": "varphi", "ϕ": "phi",
    "χ": "chi", "ψ": "psi", "ω": "omega", "Γ": "Gamma", "Δ": "Delta", "Θ": "Theta", "Λ": "Lambda", "Ξ": "Xi", "Π": "Pi",
    "Σ": "Sigma", "Υ": "Upsilon", "Φ": "Phi", "Ψ": "Psi", "Ω": "Omega",
}  # fmt: skip
_OPERATORS = {
    "≤": "leq", "≥": "geq", "≠": "neq", "≈": "approx", "×": "times", "·": "cdot", "±": "pm", "∞": "infty",
    "→": "rightarrow", "←": "leftarrow", "↔": "leftrightarrow", "⊥": "perp", "∩": "cap", "∪": "cup", "∈": "in",
    "⊂": "subset", "⊆": "subseteq", "‖": "Vert", "√": "surd", "…": "ldots", "∅": "emptyset", "∑": "Sigma",
}  # fmt: skip
# Characters that only math mode has.
_SYMBOLS = {character: f"\\{name}" for character, name in (_GREEK | _OPERATORS).items()}
_SYMBOLS |= {greek: rf"\mathrm{{{latin}}}" for greek, latin in zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True)}
_SYMBOLS |= {stressed: rf"\acute{{{_SYMBOLS[c]}}}" for stressed, c in zip("άέήίόύώ", "αεηιουω", strict=True)}
_SYMBOLS |= {"−": "-", "°": r"{}^{\circ}", "⫫": r"\perp\!\!\!\perp"}
_SYMBOLS |= {character: f"{{}}^{{{digit}}}" for digit, character in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")}
_SYMBOLS |= {character: f"{{}}_{{{digit}}}" for digit, character in enumerate("₀₁₂₃₄₅₆₇₈₉")}

_TEXT = {character: f"\\{character}" for character in "_%&#{}$"} | {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\textquotedbl{}", "`": r"\textasciigrave{}",
    "[": "{[}", "]": "{]}", "–": r"\textendash{}", "—": r"\textemdash{}", "‘": "`", "’": "'", "“": "``", "”": "''",
}  # fmt: skip

# MathJax does not expand commands inside \text, so these leave it.
_MATH = _SYMBOLS | {character: f"\\{character}" for character in "_%&#{}$"}
_MATH |= {"\\": r"\backslash", "~": r"\sim", "^": r"\wedge", "<": "<", ">": ">", "|": r"\vert", "`": r"\grave{\ }"}

# The letters that pdflatex reads as UTF-8 in the T1 encoding: Latin-1, and most of Latin Extended-A.
_LETTERS = frozenset(map(chr, range(0xC0, 0x17F))) - set("×÷ĦħĸĿŀŉŦŧ") | set("ȘșȚț£§")
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030c\u0323", "`'^~=u.\"rvd", strict=True))


def is_foreign(character: str) -> bool:
    """Whether a character is left as it is, although pdflatex and the usual fonts may lack it."""
    return not (character.isascii() or character in _LETTERS or character in _SYMBOLS or character in _TEXT)


def _code_point(character: str) -> str:
    return f"(U+{ord(character):04X})"


def stand_ins(source: str) -> dict[str, str]:
    """For each foreign character, a letter with TeX's accents if it is one, and otherwise its code point."""
    found = {}
    for character in sorted(filter(is_foreign, set(source))):
        base, *marks = list(unicodedata.normalize("NFD", character))
        if base.isascii() and base.isalpha() and set(marks) <= _ACCENTS.keys():
            found[character] = reduce(lambda letter, mark: f"\\{_ACCENTS[mark]}{{{letter}}}", marks, base)
        else:
            found[character] = _code_point(character)
    return found


def with_stand_ins(source: str) -> str:
    """The source, after what pdflatex needs for those of its characters that the document has not set up."""
    keys = {rf"u8:\detokenize{{{character}}}\endcsname": shown for character, shown in stand_ins(source).items()}
    lines = [rf"\ifcsname {key}\else\expandafter\def\csname {key}{{{shown}}}\fi" for key, shown in keys.items()]
    return "\n".join([r"\ifdefined\Uchar\else", *lines, rf"\fi\relax {source}"]) if lines else source


def _plain(character: str) -> str:
    """A character that needs no escape."""
    return " " if character.isspace() else character if character.isprintable() else _code_point(character)


def _characters(value: object) -> str:
    return unicodedata.normalize("NFC", str(value))


def text(value: object) -> str:
    r"""Text for LaTeX's text mode.

    >>> print(text("50% of x_1 & β"))
    50\% of x\_1 \& \ensuremath{\beta}
    """
    escaped = "".join(
        _TEXT.get(c) or (rf"\ensuremath{{{_SYMBOLS[c]}}}" if c in _SYMBOLS else _plain(c)) for c in _characters(value)
    )
    # Two hyphens or commas would be set as one dash or quotation mark.
    return re.sub(r"([-,])(?=\1)", r"\1{}", escaped)


@lru_cache(maxsize=4096, typed=True)
def math_name(name: object) -> str:
    r"""One name as one group of math mode, for pdflatex and MathJax alike. A script can follow it.

    >>> print(math_name("X"), math_name("lambda"), math_name("x_1"), math_name("M. Work"))
    X \mathit{lambda} {\mathit{x}{\_}\mathit{1}} \textit{M. Work}
    """
    # Commas part the names of a set.
    name = f'"{_characters(name)}"' if "," in str(name) else _characters(name)
    if name.isascii() and name.isalnum() and (len(name) == 1 or name.isdigit()):
        return name if len(name) == 1 else f"{{{name}}}"
    parts = []
    for is_symbol, run in groupby(name, _MATH.__contains__):
        if is_symbol:
            parts += [f"{{{_MATH[character]}}}" for character in run]
        else:
            letters = "".join(map(_plain, run))
            command = "mathit" if letters.isascii() and letters.isalnum() else "textit"
            parts += [rf"\{command}{{{piece}}}" for piece in re.split(r"(?<=-)(?=-)|(?<=,)(?=,)", letters)]
    return parts[0] if len(parts) == 1 else "{" + "".join(parts) + "}"


def subscript(names: Iterable[object]) -> str:
    r"""Names side by side if each is one character, and otherwise with commas.

    A lone name is in braces if it could be taken for several: λ_{12} belongs to the variables 1 and 2.

    >>> print(subscript([1, 4]), subscript([1, 14]), subscript([14]))
    14 1,{14} \{{14}\}
    """
    written = [str(name) for name in names]
    if all(len(name) == 1 for name in written):
        return "".join(map(math_name, written))
    first, *others = written
    # Variables are listed in order, so the letters of most words could not be theirs.
    is_doubtful = not others and (first.isdigit() or list(first) == sorted(set(first), key=natural_key))
    return rf"\{{{math_name(first)}\}}" if is_doubtful else ",".join(map(math_name, written))


def shrunk(box: str, room: str = r"\linewidth", *, height: bool = False) -> str:
    """A box, scaled down if it is wider than `room` or, with `height`, too tall for a page."""
    box = rf"\resizebox{{\ifdim\width>{room}{room}\else\width\fi}}{{!}}{{{box}}}"
    tallest = r"\ifdim\totalheight>0.8\textheight 0.8\textheight\else\totalheight\fi"
    return rf"\resizebox*{{!}}{{{tallest}}}{{{box}}}" if height else box
