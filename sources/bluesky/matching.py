"""Keywords matched locally, since Jetstream has no filter. The time for a post does not grow with their number."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property

import regex
from ahocorasick_rs import BytesAhoCorasick, Implementation

from ...domain.errors import InputError
from ...domain.topic import Crawl

MAX_KEYWORDS = 100_000
MAX_KEYWORD_LENGTH = 300  # that of a post
# A full table of transitions searches a third faster, but takes up to a kilobyte for each byte of the keywords.
_MAX_TABULATED_BYTES = 30_000

# Scripts in which no space marks the end of a word. Korean has spaces, but joins its particles to the word.
_UNSPACED = (
    "[["
    + "".join(
        rf"\p{{scx={script}}}"
        for script in ("Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan")
    )
    + r"]&&[\p{L}\p{N}]]"
)
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--{_UNSPACED}]"
_TOKEN = regex.compile(
    rf"(?V1)[\p{{L}}\p{{N}}--{_UNSPACED}]{_LETTER}*|{_UNSPACED}\p{{M}}*|\p{{Regional_Indicator}}{{2}}|\p{{So}}"
)
_IS_UNSPACED = regex.compile(rf"(?V1)(?:{_UNSPACED}\p{{M}}*)+")
_HASHTAG = regex.compile(rf"(?V1)(?<!{_LETTER}|&)#([\p{{L}}\p{{N}}\p{{M}}_]+)")
# Accents, the optional vowels of Hebrew and Arabic, and what is invisible. Other scripts' marks are letters.
_IGNORED = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u065f\u0670"
    "\u00ad\u200c-\u200f\u2060\u2066-\u2069\ufe0e\ufe0f]"
    "(?<![а-дж-яі][\u0306\u0308])"  # Cyrillic й, ў and ї are letters too, while ё is often typed as е
)
# Letters that Unicode does not split into a base and an accent, though people type them so.
_PLAIN_LETTERS = {"ı": "i", "ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe"}
_UNSPLIT = re.compile(f"[{''.join(_PLAIN_LETTERS)}]")
_ASCII_SEPARATORS = bytes(code if chr(code).isalnum() else 32 for code in range(128)).ljust(256)
_ADDRESS = re.compile(r"@\S+|(?:https?://)?[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}(?:/\S*)?")
_LINK = re.compile(r"https?://\S+")
_OLD_LANGUAGE_CODES = {"iw": "he", "in": "id"}


def fold(text: str) -> str:
    """Drop the differences that matching ignores: case, accents, width, and styles such as bold letters."""
    if text.isascii():
        return text.lower()
    text = text.replace("™", " ")  # before "™" becomes two letters of the word ahead of it
    split = _IGNORED.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", _UNSPLIT.sub(_plain_letter, split))


def _plain_letter(found: re.Match[str]) -> str:
    return _PLAIN_LETTERS[found[0]]


def tokens(folded: str) -> list[str]:
    """Split into words. Each emoji, and each character of a script without spaces, counts as one."""
    if folded.isascii():
        return folded.encode().translate(_ASCII_SEPARATORS).decode().split()
    return _TOKEN.findall(folded)


def language_code(tag: str) -> str:
    code = tag.strip().lower().replace("_", "-").partition("-")[0]
    return _OLD_LANGUAGE_CODES.get(code, code)


class _Keyword:
    """A keyword that is not a hashtag, and the topics that have it."""

    def __init__(self, folded: str) -> None:
        self.topics: set[str] = set()
        self.tokens = tuple(tokens(folded))
        self.is_address = bool(_ADDRESS.fullmatch(folded))
        self._folded = folded
        self._is_literal = folded[0] == "$" or folded[-1] in "+#"  # "$TSLA", "C++" and "C#"
        if self.is_address:
            self._folded = re.sub(r"^(https?://)?(www\.)?|/$", "", folded)
            self.tokens = tuple(tokens(self._folded))

    @property
    def clue(self) -> str:
        """The longest stretch that every text with this keyword must hold."""
        return max([*self.tokens, *_IS_UNSPACED.findall(self._folded)], key=len)

    def is_in(self, text: str) -> bool:
        """Given that `text` has the tokens, check what they leave out."""
        return self._pattern is None or bool(self._pattern.search(text))

    @cached_property
    def _pattern(self) -> "regex.Pattern[str] | None":
        spelled = regex.escape(self._folded)
        if self._folded[0] == "@":
            return regex.compile(rf"(?<!\w){spelled}(?:\.bsky\.social)?(?![\w-]|\.\w)")
        if self.is_address:
            return regex.compile(rf"(?<![\w-]){spelled}(?![\w-])")
        if self._is_literal:
            return regex.compile(rf"(?V1)(?<!{_LETTER}){spelled}(?!{_LETTER}|[+#])")
        if not _IS_UNSPACED.search(self._folded):
            return None
        # Characters that touch in the keyword must touch in the text, or "東京" would be found in "東。京".
        pattern, previous = "", None
        for token in _TOKEN.finditer(self._folded):
            touches = previous and previous.end() == token.start()
            joined = previous and touches and _IS_UNSPACED.match(previous[0]) and _IS_UNSPACED.match(token[0])
            pattern += (r"[\W_]*" if previous and not joined else "") + regex.escape(token[0])
            previous = token
        return regex.compile(pattern)


class Matcher:
    """Finds the topics that a post belongs to. Raises `InputError` for a keyword that could match nothing."""

    def __init__(self, crawls: Mapping[str, Crawl]) -> None:
        self.topics = frozenset(crawls)
        self._languages = {name: _languages(crawl) for name, crawl in crawls.items() if crawl.languages}
        self._hashtags: dict[str, set[str]] = defaultdict(set)
        self._keywords: dict[tuple[str, ...], list[_Keyword]] = defaultdict(list)
        self._lengths: dict[str, set[int]] = defaultdict(set)  # of the keywords, by their first token
        keywords: dict[str, _Keyword] = {}
        for name, crawl in crawls.items():
            if len(crawl.keywords) > MAX_KEYWORDS:
                raise InputError(f"There are {len(crawl.keywords):,} keywords. Use at most {MAX_KEYWORDS:,}.")
            for folded in map(_checked, crawl.keywords):
                if folded[0] == "#" and " " not in folded:
                    self._hashtags[folded[1:]].add(name)
                else:
                    keywords[folded] = keywords.get(folded) or _Keyword(folded)
                    keywords[folded].topics.add(name)
        for keyword in keywords.values():
            self._keywords[keyword.tokens].append(keyword)
            self._lengths[keyword.tokens[0]].add(len(keyword.tokens))
        clues = [clue.encode() for clue in {*self._hashtags, *(each.clue for each in keywords.values())}]
        is_small = sum(map(len, clues)) <= _MAX_TABULATED_BYTES
        self._clues = BytesAhoCorasick(clues, implementation=Implementation.DFA if is_small else None)
        self._wants_addresses = any(keyword.is_address for keyword in keywords.values())

    def may_match(self, text: str) -> bool:
        """Rule a text out without splitting it into words, which is the slow part."""
        return bool(self._clues.find_matches_as_indexes(fold(text).encode()))

    def topics_of(
        self,
        prose: str,
        tags: Sequence[str] = (),
        addresses: Sequence[str] = (),
        languages: Sequence[str] = (),
    ) -> set[str]:
        """`prose` is a post's text without its `addresses`, which are its links and the handles it mentions."""
        folded = fold(prose)
        if "://" in folded:  # a link that its author's app did not mark as one
            addresses, folded = [*addresses, *_LINK.findall(folded)], _LINK.sub(" ", folded)
        found = self._in_text(folded)
        if tags or "#" in folded:
            for tag in {*(fold(tag).removeprefix("#") for tag in tags), *_HASHTAG.findall(folded)}:
                found.update(self._hashtags.get(tag, ()), self._in_text(tag))
        if self._wants_addresses:
            for address in addresses:
                found |= self._in_text(fold(address), only_addresses=True)
        if found and self._languages:
            codes = set(map(language_code, languages))
            found = {name for name in found if name not in self._languages or codes & self._languages[name]}
        return found

    def _in_text(self, folded: str, only_addresses: bool = False) -> set[str]:
        found: set[str] = set()
        words = tokens(folded)
        if self._lengths.keys().isdisjoint(words):
            return found
        for start, word in enumerate(words):
            for length in self._lengths.get(word, ()):
                for keyword in self._keywords.get(tuple(words[start : start + length]), ()):
                    if (keyword.is_address or not only_addresses) and keyword.is_in(folded):
                        found |= keyword.topics
        return found


def _checked(keyword: str) -> str:
    folded = " ".join(fold(keyword).split())
    if len(folded) > 1 and folded[0] in '"“' and folded[-1] in '"”':
        folded = folded[1:-1].strip()
    if len(keyword) > MAX_KEYWORD_LENGTH:
        raise InputError(
            f"The keyword that begins {keyword[:40]!r} is longer than a post on Bluesky can be. "
            "Give each keyword by itself, or one a line in a file."
        )
    if not tokens(folded):
        raise InputError(f"The keyword {keyword!r} has no letter, digit or emoji, so it can match nothing.")
    return folded


def _languages(crawl: Crawl) -> set[str]:
    for language in crawl.languages:
        if not re.fullmatch(r"[A-Za-z]{2,3}([-_][A-Za-z]{2,4})?", language.strip()):
            raise InputError(f"{language!r} is not a language code. Use codes such as en, es or fr.")
    return set(map(language_code, crawl.languages))
