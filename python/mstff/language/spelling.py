"""Even out how people type: punctuation, numbers in words, endings and slips."""

import re
from collections.abc import Container, Iterator
from string import ascii_lowercase

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
_TEENS = "fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBERS = {word: k for k, word in enumerate(f"{_SMALL} {_TEENS}".split())}
NUMBERS |= {word: 20 + 10 * k for k, word in enumerate(_TENS.split())}
NUMBER_WORDS = {*NUMBERS, "hundred", "thousand", "tenth", "tenths", "couple", "point"}
SHARES = {"half": 0.5, "quarter": 0.25, "tenth": 0.1, "third": 0.333}
# A short word is one wrong letter away from many others, so only long ones may have one.
MIN_LEN_TO_OMIT, MIN_LEN_TO_ALTER = 4, 6
MIN_LEN_FOR_ANY_LETTER = 8  # in a shorter word, a wrong key must be beside the right one
_ROWS = "qwertyuiop", "asdfghjkl", "zxcvbnm"
KEYS = {key: (r, c + r / 2) for r, row in enumerate(_ROWS) for c, key in enumerate(row)}

_UNIT = r"(?:(?:milli)?sec(?:ond)?s?|ms|s|minutes?|hours?|[kmg]?hz|(?:kilo|mega)hertz|megs?|db)\b"
_NUMBER_WORD = rf"(?:{'|'.join(NUMBERS)}|hundred|thousand)\b"
_PUNCTUATION = (
    (r"[−–—]", "-"),
    (r"['’`]s\b|['’`](?:re|ve|ll|d|m)\b", ""),
    (r"['’`]", ""),
    (r"\+\s*/?\s*-", " ± "),
    (r", say\b", ","),
    (r"(?<=\d)\+ ?([kmg]?hz|db|ms|s|k?baud)\b", r" \1 +"),
    (r"\b(\d+)k(\d)\b", r"\1.\2 kbd"),
    (r"(?<![\d.,])(\d+),(\d\d?|\d{4,}|\d{3}(?= ?mhz))(?![\d.,])", r"\1.\2"),  # a decimal comma
    (r"(?<=\d) (?=000\b)", ""),
    (r"(?<![\d.])(\d{1,3}) (\d{3})(?= ?k?hz)", r"\1\2"),
    (r"\b(\d+)\.(\d{3})\.(\d{3})\b(?: ?m?hz)?", r"\1.\2\3 mhz"),  # as a radio's display has it
    (rf"(\d ?(?:{_UNIT}|[km]\b)?)(?:-|\s+-\s+|\s*(?:\.\.+|->|→)\s*)(?=[-+]?\.?\d)", r"\1 to "),
    (r"\bax[ .-]?25", "ax.25"),
    (r"[?;]|!(?!=)|\.(?=\s|$)", " , "),
)


def plain(text: str) -> str:
    """Lower-case `text`, with ranges as `to`, and each sentence's end as a comma."""
    for pattern, replacement in _PUNCTUATION:
        text = re.sub(pattern, replacement, text)
    return text


def in_digits(text: str) -> str:
    """`text`, whose words are one space apart, with its numbers in digits."""
    text = re.sub(r"\b(?:a )?couple(?: of)?\b", "two", text)
    text = re.sub(r"\ba (hundred|thousand)\b", r"one \1", text)
    text = re.sub(rf"\b(?:a|an|one) ({_UNIT}) and a half", r"1.5 \1", text)
    text = re.sub(
        rf"\b(?:a |one )?({'|'.join(SHARES)}) (?:of )?(?:an? )?(?={_UNIT})",
        lambda found: f"{SHARES[found[1]]} ",
        text,
    )
    follows = r"(?! (?:one|signal|half|to last|last|\w+est)\b)"
    text = re.sub(
        rf"\b(?:an?|(first|last|final|past|opening)) (?={_UNIT}{follows})", r"\1 1 ", text
    )
    spelt = rf"\b(?!thousand){_NUMBER_WORD}(?: (?:point |(?<=hundred )and )?{_NUMBER_WORD})*"
    text = re.sub(spelt, _spelt, text)
    return re.sub(r"(\d) and a half", r"\1.5", text)


def _spelt(found: re.Match[str]) -> str:
    rest = found.string[found.end() :]
    if found[0] == "one" and not re.match(rf" (?:{_UNIT}|and a half|(?:and|to) \w+ {_UNIT})", rest):
        return "one"  # as in "the widest one"
    whole, _, decimals = found[0].partition(" point ")
    total = 0
    for word in whole.replace(" and", "").split():
        if word in ("hundred", "thousand"):
            total = max(total, 1) * (100 if word == "hundred" else 1000)
        elif total % 10 or 0 < total % 100 < 20 or (total % 100 and NUMBERS[word] > 9):
            return found[0]  # "four thirty" is no sum
        else:
            total += NUMBERS[word]
    digits = "".join(str(NUMBERS.get(word, word)) for word in decimals.split())
    return f"{total}.{digits}" if digits else str(total)


def stems(word: str) -> Iterator[str]:
    """What `word` may be a regular form of."""
    for ending, stem_ending in (
        ("s", ""),
        ("es", ""),
        ("ed", ""),
        ("ed", "e"),
        ("ing", ""),
        ("ing", "e"),
    ):
        if word.endswith(ending) and len(stem := word.removesuffix(ending) + stem_ending) > 1:
            yield from [stem] if len(stem) > 2 or word in ("fms", "ams") else []
            yield from [stem[:-1]] if len(stem) > 3 and stem[-1] == stem[-2] else []


def _meant(letter: str, length: int) -> str:
    """The letters that `letter` may stand for, in a word of this length."""
    if length >= MIN_LEN_FOR_ANY_LETTER or letter not in KEYS:
        return ascii_lowercase
    row, column = KEYS[letter]
    return "".join(k for k, (r, c) in KEYS.items() if abs(r - row) <= 1 and abs(c - column) <= 1)


def corrections(word: str, known: Container[str]) -> list[str]:
    """The `known` words that are one slip away, by the likeliest kind of slip that gives any."""
    cuts = [(word[:k], word[k:]) for k in range(len(word) + 1)]
    swapped = [a + b[1] + b[0] + b[2:] for a, b in cuts if len(b) > 1 and len(word) > 2]
    doubled = [a + b[1:] for a, b in cuts if a and a[-1] == b[:1] and len(word) > 3]
    omitted = [a + c + b for a, b in cuts[1:] for c in ascii_lowercase]
    altered = [a + c + b[1:] for a, b in cuts[1:-1] for c in ("", *_meant(b[0], len(word)))]
    for least, slips in (
        (0, swapped + doubled),
        (MIN_LEN_TO_OMIT, omitted),
        (MIN_LEN_TO_ALTER, altered),
    ):
        found = {one for one in slips if one in known}
        found = found or {one for one in slips if len(one) > 5 and one.removesuffix("s") in known}
        if len(word) >= least and found:
            return sorted(found)
    return []
