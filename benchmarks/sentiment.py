"""A sentiment model's accuracy and speed on UMSAB: ``python -m benchmarks.sentiment [MODEL [LANGUAGE]]``.

The peer is the Transformers pipeline on the same texts and model, as it comes and with batches of 32.
"""

import os
import sys
from pathlib import Path

import polars as pl

from benchmarks.timing import print_table, timed
from flockmap.agents.sentiment_model import DEFAULT_MODEL, TextClassifier
from flockmap.domain.errors import FlockmapError
from flockmap.study.profiles.own_words import own_words
from flockmap.study.sentiment import as_model_input


def main(model: str = DEFAULT_MODEL, language: str = "english") -> None:
    tweets = pl.read_csv(Path(os.environ["FLOCKMAP_TEST_DATA"]) / "sentiment" / f"{language}.csv")
    texts = tweets.select(as_model_input(own_words(pl.col("text")))).to_series().to_list()
    classify = TextClassifier(model)
    from transformers import pipeline

    peer = pipeline("text-classification", model, truncation=True)
    ways = {
        "flockmap": lambda texts: [max(each, key=each.__getitem__) for each in classify(texts)],
        "pipeline": lambda texts: [each["label"] for each in peer(texts)],
        "pipeline, batches of 32": lambda texts: [each["label"] for each in peer(texts, batch_size=32)],
    }
    rows, ours = [], None
    for name, label in ways.items():
        label(texts[:4])
        timing = timed(lambda label=label: label(texts), 1, warm_up=False)
        given = pl.Series(timing.results[0])
        ours = given if ours is None else ours
        right = given.str.to_lowercase() == tweets["label"]
        polar = right.filter(tweets["label"] != "neutral")
        counts = [f"{each.mean():.3f} of {len(each)}" for each in (right, polar)]
        rows.append([name, f"{len(texts) / timing.seconds:.0f}", *counts, (given != ours).sum()])
    print(f"{model}, with the labels {', '.join(classify.labels)}, on {language}\n")
    print_table(
        ["", "texts a second", "accuracy", "accuracy without the neutral tweets", "labels unlike ours"], rows
    )


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except FlockmapError as error:
        sys.exit(str(error))
