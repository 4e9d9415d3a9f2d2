"""The fast path for masked copies of a linear model on counts or TF-IDF."""

import re
from itertools import compress
from typing import Any

import numpy as np
from scipy import sparse
from scipy.ndimage import maximum_filter1d
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer

from skxai._adapters.documents import Document, token_spans
from skxai._adapters.estimator import TermTokens
from skxai._adapters.features import Branch
from skxai._adapters.terms import TermSource, ngrams
from skxai._utils import Array, expand_ranges
from skxai.models import WordVectorizer

# Token patterns that match whole runs of one kind of character, such as the default. Cutting
# such tokens out of a text leaves all others as they were; other patterns may not.
_ATOM = r"(?:\\w|\\S|\[(?:\w-\w|\\w|['\w])+\])"
_RUN_PATTERN = re.compile(rf"(?:\(\?u\))?(?:\\b)?({_ATOM})\1*(?:\+|\{{[1-9]\d*,\}})(?:\\b)?")

# Spans are scored in blocks that change about this many terms, which bounds memory.
_BLOCK_TERMS = 200_000


class SpanSums:
    """One vectorizer's part in a model's sums without each span, from the terms that change."""

    @staticmethod
    def serves(source: TermSource, steps: list[Any], *, edits_text: bool) -> bool:
        """Tell whether dropping tokens from a list gives the features that the model would see."""
        vectorizer, later = source.vectorizer, [type(step) for step in steps[1:]]
        if vectorizer is not steps[0] or source.is_hashed or source.kind != "word":
            return False
        if later and (later != [TfidfTransformer] or isinstance(vectorizer, TfidfVectorizer)):
            return False
        if isinstance(vectorizer, WordVectorizer):
            # NLTK may split the neighbours of a gap in another way.
            return vectorizer.tokenizer in (["words"] if edits_text else ["words", "nltk"])
        return source.pattern is not None and bool(_RUN_PATTERN.fullmatch(source.pattern.pattern))

    def __init__(self, index: int, source: TermSource, branch: Branch, weights: Array) -> None:
        self.index, self.source, self.branch = index, source, branch
        self.weights = weights[:, branch.offset : branch.offset + source.width]
        low, high = source.vectorizer.ngram_range
        self.sizes = range(low, high + 1)
        weighting = branch.steps[-1]
        self.idf = weighting.idf_ if getattr(weighting, "use_idf", False) else None
        self.sublinear = getattr(weighting, "sublinear_tf", False)
        self.power = {"l1": 1, "l2": 2, None: None}[getattr(weighting, "norm", None)]

    def __call__(self, document: Document[TermTokens], spans: Array) -> Array:
        """Return the sums of the whole document (row 0) and without each span."""
        tokens, token_to_word = self._tokens(document)
        # From here on a span counts in the tokens that form n-grams. Row 0 excludes nothing.
        cuts = token_spans(token_to_word, np.vstack([[0, 0], spans]))
        occurrences = {size: self.source.look_up(ngrams(tokens, size))[0] for size in self.sizes}

        work = np.cumsum(cuts[:, 1] - cuts[:, 0] + self.sizes[-1]) * len(self.sizes)
        sums = np.empty((len(cuts), len(self.weights)))
        edges = np.flatnonzero(np.diff(work // _BLOCK_TERMS)) + 1
        for block, rows in zip(np.split(cuts, edges), np.split(sums, edges), strict=True):
            rows[:] = self._products(tokens, occurrences, block)
        return sums if self.branch.weight == 1 else sums * self.branch.weight

    def of_subsets(self, document: Document[TermTokens], kept: Array) -> Array:
        """Return the sums of copies that keep the words marked in (n_copies, n_words)."""
        tokens, token_to_word = self._tokens(document)
        # The last column is for tokens of no word, which every copy keeps.
        has_token = np.column_stack([kept, np.ones(len(kept), bool)])[:, token_to_word]
        # Only n-grams near a token that some copy lacks can change.
        is_near = maximum_filter1d(~has_token.all(axis=0), 2 * self.sizes[-1] - 1)
        near_tokens = list(compress(tokens, is_near))
        # Row 0 lacks none. Subtracting it cancels the n-grams that join distant places.
        has_near = np.vstack([np.ones(len(near_tokens), bool), has_token[:, is_near]])
        columns, near_counts = self._counts(near_tokens, has_near)
        present, [whole_counts] = self._counts(tokens, np.ones((1, len(tokens)), bool))

        is_fixed = ~np.isin(present, columns)
        counts = near_counts[1:] - near_counts[0]
        counts[:, np.isin(columns, present)] += whole_counts[~is_fixed]
        values = self._values(counts, columns)
        fixed_values = self._values(whole_counts[is_fixed], present[is_fixed])
        sums = values @ self.weights[:, columns].T
        sums += self.weights[:, present[is_fixed]] @ fixed_values
        if self.power:
            totals = (values**self.power).sum(axis=1) + (fixed_values**self.power).sum()
            sums /= np.where(totals == 0, 1, totals)[:, None] ** (1 / self.power)
        return sums * self.branch.weight

    def _counts(self, tokens: list[str], has_token: Array) -> tuple[Array, Array]:
        """Return the sorted columns of the copies' terms, and each copy's counts of them."""
        token_rows, positions = np.nonzero(has_token)
        terms: list[str] = []
        all_rows, all_codes = [], []
        for size in self.sizes:
            n_windows = max(len(positions) - size + 1, 0)
            firsts = np.flatnonzero(token_rows[:n_windows] == token_rows[size - 1 :][:n_windows])
            own_terms, codes = _ngrams_at(tokens, positions, firsts, size)
            all_rows.append(token_rows[firsts])
            all_codes.append(len(terms) + codes)
            terms += own_terms
        columns, term_to_place = np.unique(self.source.look_up(terms)[0], return_inverse=True)
        cells = np.concatenate(all_rows) * len(columns) + term_to_place[np.concatenate(all_codes)]
        shape = len(has_token), len(columns)
        counts = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
        return columns[columns >= 0], counts[:, columns >= 0].astype(float)

    def _tokens(self, document: Document[TermTokens]) -> tuple[list[str], Array]:
        """Return the tokens that form n-grams, and the word of each."""
        first, after = document.encoding.bounds[self.index : self.index + 2]
        kept = first + self.source.kept_tokens(document.encoding.tokens[first:after])
        kept = kept[~document.excluded_tokens()[kept]]
        tokens = [document.encoding.tokens[index] for index in kept.tolist()]
        return tokens, document.token_to_word[kept]

    def _products(self, tokens: list[str], occurrences: dict[int, Array], cuts: Array) -> Array:
        present = np.concatenate(list(occurrences.values()))
        present = present[present >= 0]
        rows, changed, amounts = self._changes(tokens, occurrences, cuts)
        columns, local = np.unique(np.concatenate([present, changed]), return_inverse=True)
        counts = np.bincount(local[: len(present)], minlength=len(columns))
        # Building the matrix sums the changes to a term that a span holds more than once.
        change = sparse.csr_matrix(
            (amounts, (rows, local[len(present) :])), (len(cuts), len(columns))
        )

        values = self._values(counts, columns)
        old = values[change.indices]
        new = self._values(counts[change.indices] + change.data, columns[change.indices])
        weights = self.weights[:, columns].T
        change.data = new - old
        products = values @ weights + change @ weights
        row_of = np.repeat(np.arange(len(cuts)), np.diff(change.indptr))
        # Counting what is left gives an exact zero where sums would leave rounding noise.
        lost = np.bincount(row_of, np.sign(old) - np.sign(new), len(cuts))
        is_empty = lost == np.count_nonzero(counts)
        products[is_empty] = 0
        if self.power:
            growth = np.bincount(row_of, new**self.power - old**self.power, len(cuts))
            norms = np.where(is_empty, 1, (values**self.power).sum() + growth) ** (1 / self.power)
            products /= norms[:, None]
        return products

    def _changes(
        self, tokens: list[str], occurrences: dict[int, Array], cuts: Array
    ) -> tuple[Array, Array, Array]:
        """List (span, column, +1 or -1) for each n-gram that is lost or formed across a gap."""
        starts, stops = cuts.T
        rows, columns, amounts = [], [], []
        for size, found in occurrences.items():
            first = np.maximum(starts - size + 1, 0)
            after = np.where(starts < stops, np.minimum(stops, len(found)), 0)
            spans, positions = expand_ranges(first, after)
            rows.append(spans)
            columns.append(found[positions])
            amounts.append(np.full(len(spans), -1.0))
            for left in range(1, size):
                right = size - left
                fits = (starts < stops) & (starts >= left) & (stops + right <= len(tokens))
                terms = [
                    " ".join(tokens[start - left : start] + tokens[stop : stop + right])
                    for start, stop in cuts[fits].tolist()
                ]
                rows.append(np.flatnonzero(fits))
                columns.append(self.source.look_up(terms)[0])
                amounts.append(np.ones(len(terms)))
        known = np.concatenate(columns) >= 0
        row, column, amount = (np.concatenate(part)[known] for part in (rows, columns, amounts))
        return row, column, amount

    def _values(self, counts: Array, columns: Array) -> Array:
        """Turn counts into feature values, before the norm."""
        values = np.minimum(counts, 1) if self.source.vectorizer.binary else counts
        if self.sublinear:
            values = np.log(np.maximum(values, 1)) + (values > 0)
        return values * (1.0 if self.idf is None else self.idf[columns])


def _ngrams_at(
    tokens: list[str], positions: Array, firsts: Array, size: int
) -> tuple[list[str], Array]:
    """Spell the n-grams that start at `firsts` in a list of positions, each distinct one once."""
    terms, codes = tokens, positions[firsts]
    for place in range(1, size):
        pairs = codes * len(tokens) + positions[firsts + place]
        distinct, codes = np.unique(pairs, return_inverse=True)
        heads, lasts = (part.tolist() for part in np.divmod(distinct, max(len(tokens), 1)))
        terms = [f"{terms[head]} {tokens[last]}" for head, last in zip(heads, lasts, strict=True)]
    return terms, codes
