"""What the grammars share: a parser that is built once, and errors that say where."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..errors import LimitError, ParseError
from ..progress import progress

MAX_CHARACTERS = 20_000_000
_READ_AT_ONCE = 200_000


def error_at(text: str, position: int, problem: str) -> ParseError:
    """An error that gives the line and column of `position`, and points at it."""
    start = text.rfind("\n", 0, position) + 1
    before = text[max(start, position - 40) : position].replace("\t", " ")
    after = text[position : position + 40].partition("\n")[0].rstrip()
    line, column = text.count("\n", 0, position) + 1, position - start + 1
    return ParseError(f"line {line}, column {column}: {problem}\n    {before}{after}\n    {' ' * len(before)}^")


def unexpected(text: str, position: int, hint: str) -> ParseError:
    """An error that quotes the word or the sign at `position`."""
    found = re.compile(r"\w{1,30}|[-<>]{1,3}|[^\r\n]").match(text, position)
    if position == len(text):
        return error_at(text, len(text.rstrip()), f"unexpected end of text. {hint}")
    return error_at(text, position, f"unexpected {repr(found[0]) if found else 'end of line'}. {hint}")


def check_length(text: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise LimitError(f"the text has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}.")


@dataclass(frozen=True)
class Grammar:
    """An LALR grammar. `actions` has a method for each rule, which is applied as the rule is reduced."""

    rules: str
    actions: object
    hint: str
    terminals: dict[str, str] = field(default_factory=dict)

    @cached_property
    def _parser(self) -> Any:
        from lark import Lark

        terminals = "".join(f"\n{name}: /{pattern}/" for name, pattern in self.terminals.items())
        return Lark(self.rules + terminals, parser="lalr", transformer=self.actions)

    def _parse_showing_progress(self, text: str) -> Any:
        parser = self._parser.parse_interactive(text)
        for _ in progress(parser.iter_parse(), "reading", unit=" words"):
            pass
        return parser.feed_eof()

    def parse(self, text: str) -> Any:
        from lark import UnexpectedInput

        check_length(text)
        try:
            return self._parser.parse(text) if len(text) < _READ_AT_ONCE else self._parse_showing_progress(text)
        except UnexpectedInput as error:
            is_cut_short = getattr(getattr(error, "token", None), "type", None) == "$END"
            raise unexpected(text, len(text) if is_cut_short else error.pos_in_stream or 0, self.hint) from None
