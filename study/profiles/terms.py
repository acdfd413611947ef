"""The hashtags, words and linked domains in posts.

Each function takes one row a text, numbered by `item`, and returns `item` and `term`, perhaps with repeats.
"""

import polars as pl
from stopwordsiso import has_lang, stopwords

# Bluesky shows a link without its scheme, and perhaps cut short.
LINK = r"(?i)(?:https?:/|www\.)\S*|(?-u:\b)[a-z0-9][a-z0-9.-]*\.[a-z]{2,}/\S*"
HANDLE = r"[@＠][A-Za-z0-9_]+(?:[.-][A-Za-z0-9_]+)*"
_BARE_DOMAIN = r"[a-z0-9._-]+\.(?:com|org|net|edu|gov|info|social|io|co\.uk)(?-u:\b)"
_HASHTAG = r"#[\w\u{200c}]+"
_CUT_SHORT = r"[\p{Latin}\p{Cyrillic}\p{Greek}]+…\s*$"
# Vowel points and stretching, which most writers of Arabic and Hebrew leave out, and emoji modifiers.
_OPTIONAL_MARKS = r"[\u{64b}-\u{652}\u{640}\u{591}-\u{5bd}\u{307}\u{fe0f}\u{20e3}]"
_LETTER = r"[\p{L}--[\p{Han}\p{Hiragana}\p{Katakana}ー]]"
_WORD = rf"{_LETTER}(?:['\u{{200c}}]?[{_LETTER}\p{{M}}\d])+|\p{{Katakana}}[\p{{Katakana}}ー]+"
_ELISION = r"^(?:[cdjlmnst]|qu|all|dell|nell|dall|sull)'|'s$"
MAX_TERM_LENGTH = 60

# The library's English list also holds words such as "free", "right" and "work", which a debate can turn on.
_ENGLISH: str = """
about after again all also am an and any are aren't as at be because been before being both but by can can't
could did didn't do does doesn't doing don't dont each even for from get got had has have haven't having he her
here him his how i'd i'll i'm i've if im in into is isn't it its just me more most much my no nor not now of
off on once only onto or other our out over really said say says she should so some still such than that the
their them then there these they they're this those through to too until up very was wasn't we we're we've were
what when where which while who whom why will with won't would yes yet you you'll you're you've your
"""
_CONVENTIONS = ("rt", "mt", "via", "amp", "http", "https")
_NO_LANGUAGE = ("", "und", "zxx", "art", "qam", "qct", "qht", "qme", "qst")
_FORMER_CODES = {"in": "id", "iw": "he", "nb": "no"}
_GUESSED_LANGUAGES = (
    "en",
    "es",
    "fr",
    "de",
    "pt",
    "it",
    "nl",
    "ru",
    "uk",
    "pl",
    "tr",
    "ar",
    "fa",
    "hi",
    "id",
)

# A link to the platform is a quote or a picture, and a shortener says nothing of where it leads.
_UNTELLING_DOMAINS = (
    r"(?:^|\.)(?:twitter\.com|x\.com|twimg\.com|t\.co|bsky\.app|bit\.ly|ow\.ly|buff\.ly|goo\.gl|tinyurl\.com"
    r"|dlvr\.it|ift\.tt|trib\.al|is\.gd|j\.mp)$"
)


def language(tag: pl.Expr) -> pl.Expr:
    """Reduce a tag such as ``pt-BR`` to its language, which is null where the platform could not tell."""
    code = tag.str.to_lowercase().str.replace(r"[-_].*", "").replace(_FORMER_CODES)
    return pl.when(~code.is_in(_NO_LANGUAGE)).then(code)


def folded(text: pl.Expr) -> pl.Expr:
    """Return the form in which spellings are compared."""
    return text.str.normalize("NFKC").str.to_lowercase().str.replace_all(_OPTIONAL_MARKS, "")


def hashtags_in(items: pl.DataFrame) -> pl.DataFrame:
    """Also return each tag's `spelling`."""
    tags = items.select("item", spelling="hashtags").drop_nulls().explode("spelling")
    return _usable(tags.with_columns(term=folded(pl.col("spelling"))))


def domains_in(items: pl.DataFrame) -> pl.DataFrame:
    host = pl.col("urls").str.extract(r"^(?:\w+://)?(?:[^/?#@]*@)?([\w.-]+\.\w+)").str.to_lowercase()
    links = items.select("item", "urls").drop_nulls().explode("urls")
    domains = links.select("item", term=host.str.replace(r"^(?:www\d?|m|mobile|amp|on)\.(.+\.)", "$1"))
    return _usable(domains.filter(~pl.col("term").str.contains(_UNTELLING_DOMAINS)))


def words_in(items: pl.DataFrame) -> pl.DataFrame:
    """Split `text`, which has lost its links, and leave out the function words of its `language`.

    With no dictionary to find words by, Chinese characters are taken in overlapping pairs, katakana in runs,
    and Thai and its neighbours as they stand between spaces.
    """
    plain = folded(pl.col("text").str.replace(_CUT_SHORT, "")).str.replace_all("’", "'", literal=True)
    texts = items.select(
        "item", "language", text=plain.str.replace_all(f"{HANDLE}|{_HASHTAG}|{_BARE_DOMAIN}", " ")
    )
    han = texts.filter(pl.col("text").str.contains(r"\p{Han}{2}"))
    shifted = han.with_columns(pl.col("text").str.replace_all(r"\p{Han}(\p{Han}*)", " $1"))
    found = [_matches(texts, _WORD), _matches(han, r"\p{Han}{2}"), _matches(shifted, r"\p{Han}{2}")]
    return _without_function_words(pl.concat(found))


def _matches(texts: pl.DataFrame, pattern: str) -> pl.DataFrame:
    listed = texts.lazy().select("item", "language", term=pl.col("text").str.extract_all(pattern))
    words = listed.explode("term").with_columns(pl.col("term").str.replace(_ELISION, ""))
    return words.filter(pl.col("term").str.len_chars().is_between(2, MAX_TERM_LENGTH)).collect(
        engine="streaming"
    )


def _without_function_words(words: pl.DataFrame) -> pl.DataFrame:
    codes = words["language"].unique().to_list()
    guessed = (
        _likeliest_language(words.filter(pl.col("language").is_null())["term"]) if None in codes else None
    )
    # A tag is often the language of the author's device, so English function words go from every text.
    everywhere = [*_ENGLISH.split(), *_CONVENTIONS]
    listed = [
        (code, word)
        for code in codes
        for word in _function_words(code or guessed)
        if (code or guessed) != "en"
    ]
    unwanted = pl.DataFrame(listed, {"language": words.schema["language"], "term": pl.String}, orient="row")
    kept = words.lazy().filter(~pl.col("term").is_in(everywhere))
    kept = kept.join(unwanted.lazy(), on=["language", "term"], how="anti", nulls_equal=True)
    return kept.select("item", "term").collect(engine="streaming")


def _function_words(code: str | None) -> list[str]:
    if code == "en":
        return list(_ENGLISH.split())
    return list(stopwords(code)) if code and has_lang(code) else []


def _likeliest_language(words: pl.Series) -> str:
    counts = words.value_counts()
    return max(
        _GUESSED_LANGUAGES,
        key=lambda code: counts.filter(pl.col("term").is_in(_function_words(code)))["count"].sum(),
    )


def _usable(terms: pl.DataFrame) -> pl.DataFrame:
    return terms.filter(pl.col("term").str.len_chars().is_between(1, MAX_TERM_LENGTH))
