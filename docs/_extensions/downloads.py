"""What the manual's pages download, and where a build without the internet finds it."""

import os
import pickle
import zlib
from pathlib import Path

import pandas as pd
from sklearn.datasets import fetch_20newsgroups
from sklearn.utils import Bunch


def has_models() -> bool:
    """Tell whether pretrained models can be downloaded."""
    try:
        from huggingface_hub import hf_hub_download

        name = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
        return bool(hf_hub_download(name, "config.json"))
    except Exception:  # the package may be missing, and the network may fail in any way
        return False


def has_newsgroups(cache: Path) -> bool:
    """Tell whether `fetch_20newsgroups` works, after filling its `cache` from any SKXAI_DATA."""
    if "SKXAI_DATA" in os.environ:
        _fill_cache(Path(os.environ["SKXAI_DATA"], "20newsgroups.jsonl.gz"), cache)
        os.environ["SCIKIT_LEARN_DATA"] = str(cache)
    try:
        return bool(fetch_20newsgroups(n_retries=1).data)
    except OSError:
        return False


def _fill_cache(corpus: Path, cache: Path) -> None:
    posts = pd.read_json(corpus, lines=True)
    codes, names = pd.factorize(posts["label"], sort=True)
    splits = {
        split: Bunch(
            data=(rows["header"] + "\n\n" + rows["text"]).tolist(),
            target=codes[rows.index],
            target_names=list(names),
            filenames=rows.index.astype(str).to_numpy(),
        )
        for split, rows in posts.groupby("split")
    }
    cache.mkdir(parents=True, exist_ok=True)
    (cache / "20news-bydate_py3.pkz").write_bytes(zlib.compress(pickle.dumps(splits), 1))
