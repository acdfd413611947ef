"""Tell an author's own words from those that a post only passes on.

A retweet has none, and a quote's text is all its own. But people also quote by hand, as ``Well said RT @name:
…`` or ``“@name: …” I agree``.
"""

import polars as pl

from .terms import HANDLE

_BY_HAND = rf"""(?s)["“«]\s*{HANDLE}:[^"”»]*["”»]?|(?-u:\b)(?:RT|MT|rt)[\s:"“]*{HANDLE}.*"""


def is_retweet() -> pl.Expr:
    return pl.col("retweeted_post").is_not_null() | pl.col("retweeted_account").is_not_null()


def own_words(text: pl.Expr) -> pl.Expr:
    return text.str.replace_all(_BY_HAND, " ")


def split_off_quotations(posts: pl.DataFrame) -> pl.DataFrame:
    """Turn each post that quotes by hand into two: the author's comment, and a retweet of the rest."""
    quotes = (~is_retweet() & pl.col("text").str.contains(_BY_HAND)).fill_null(False)
    posts = posts.with_columns(quotes=quotes)
    quoting = posts.filter("quotes")
    comments = quoting.with_columns(text=own_words(pl.col("text")), urls=pl.col("urls").list.head(0))
    quotations = quoting.with_columns(text=pl.col("text").str.extract(_BY_HAND, 0)).with_columns(
        retweeted_account="@" + pl.col("text").str.extract(HANDLE, 0).str.slice(1).str.to_lowercase()
    )
    tags = pl.col("text").str.extract_all(r"#\w+").list.eval(pl.element().str.slice(1))
    parts = pl.concat([comments, quotations]).with_columns(
        hashtags=pl.col("hashtags").list.set_intersection(tags)
    )
    return pl.concat([posts.filter(~pl.col("quotes")), parts])
