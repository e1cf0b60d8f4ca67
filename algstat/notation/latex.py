"""Users' text in LaTeX. It needs only amsmath, amssymb and the T1 font encoding, and is never run as commands."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby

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


def _plain(character: str) -> str:
    """A character that needs no escape, or else its nearest letters, or else its code point."""
    if character.isspace():
        return " "
    if " " < character <= "~" or character in _LETTERS:
        return character
    base = "".join(c for c in unicodedata.normalize("NFD", character) if not unicodedata.combining(c))
    return base if base.isascii() and base.isalpha() else f"(U+{ord(character):04X})"


def _characters(value: object) -> str:
    """Composed characters, with accents dropped from Greek letters, which math mode has only plain."""
    composed = unicodedata.normalize("NFC", str(value))
    return "".join(base if (base := unicodedata.normalize("NFD", c)[0]) in _GREEK else c for c in composed)


def text(value: object) -> str:
    r"""Text for LaTeX's text mode. A character that pdflatex lacks is shown as its code point.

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
    name = _characters(name)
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

    >>> print(subscript([1, 4]), subscript([1, 14]))
    14 1,{14}
    """
    written = [str(name) for name in names]
    return ("" if all(len(name) == 1 for name in written) else ",").join(map(math_name, written))
