"""Rewrite a question's tokens by rules. A rule takes the reader, and the tokens that it matched."""

import re
from collections.abc import Callable
from dataclasses import replace

from mstff.language.limits import Scene
from mstff.language.words import Token

NOUNS = {"NOUN", "NOUNS"}
Made = list[tuple[str, object]] | None  # tags and values in place of a match; None leaves it


class Reader:
    """Holds the `tokens` of a question about a `scene`. `loose` is as `limit_term` takes it."""

    def __init__(self, tokens: list[Token], scene: Scene, loose: bool) -> None:
        self.tokens, self.scene, self.loose = list(tokens), scene, loose
        self.preceding = self.following = ""  # the tags on either side of a match

    def tag(self, place: int) -> str:
        """The tag at this place, which is empty past either end."""
        return self.tokens[place].tag if 0 <= place < len(self.tokens) else ""

    def rewrite(self, pattern: str, rule: Callable[..., Made]) -> None:
        """Give `rule` each run of tokens whose tags fit `pattern`, a regular expression."""
        regex, place = re.compile(re.sub(r"[A-Z]+", r"(?:<\g<0>>)", pattern).replace(" ", "")), 0
        while place < len(self.tokens):
            found = regex.match("".join(f"<{token.tag}>" for token in self.tokens[place:]))
            stop = place + (found[0].count("<") if found else 0)
            self.preceding, self.following = self.tag(place - 1), self.tag(stop)
            if found and (made := rule(self, *self.tokens[place:stop])) is not None:
                self.put(place, stop, made)
                place += len(made)
            else:
                place += 1

    def put(self, first: int, stop: int, made: list[tuple[str, object]]) -> None:
        """Replace a slice of the tokens, keeping the words around it."""
        old = self.tokens[first:stop]
        text = " ".join(token.text for token in old)
        new = [Token(tag, value, text) for tag, value in made]
        if len(new) == len(old):
            new = [replace(a, tag=b.tag, value=b.value) for a, b in zip(old, new, strict=True)]
        elif new:
            new[0].before, new[-1].after = old[0].before, old[-1].after
        self.tokens[first:stop] = new
