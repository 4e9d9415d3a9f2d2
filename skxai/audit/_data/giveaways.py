"""The traits that give a class away, as far as the data alone can tell."""

from typing import TYPE_CHECKING

from skxai._text import Names, Parts
from skxai._utils import Array, quote, shorten
from skxai.audit import _thresholds as at
from skxai.audit._budget import sample_rows
from skxai.audit._data.arguments import Labels
from skxai.audit._traits import Forms, Trait, TraitTable, distinct

if TYPE_CHECKING:
    import pandas as pd

_MOST_DOCUMENTS, _MOST_CHARACTERS = 10_000, 5_000_000
_FEWEST_PHRASES, _PHRASES_PER_CLASS, _N_LISTED, _N_NAMED = 200, 10, 20, 3
_COLUMNS = "text target suspect kind segment share_inside share_outside reason example".split()


def find_giveaways(
    documents: list[Parts], names: Names, labels: Labels | None, seed: int
) -> tuple["pd.DataFrame", str]:
    """List the traits that go with one class, the suspects first. Also say the result in words."""
    import pandas as pd

    if labels is None:
        return pd.DataFrame(columns=_COLUMNS).astype({"suspect": bool}), ""
    sizes = [sum(map(len, documents[row])) for row in labels.rows]
    some = sample_rows(sizes, _MOST_DOCUMENTS, _MOST_CHARACTERS, seed)
    classes = labels.task.as_classes(labels.truth)
    members = classes.indicator(labels.truth[some])
    table = TraitTable([documents[row] for row in labels.rows[some]], [members])
    traits, _ = table.candidates(max(_FEWEST_PHRASES, _PHRASES_PER_CLASS * classes.n_outputs))
    forms = Forms(table.index)
    traits = [trait for trait in traits if _goes_with_one_class(trait, members)]
    reasons = {trait: forms.of(trait) for trait in traits}
    suspects = distinct([trait for trait in traits if reasons[trait]], _N_LISTED)
    # The words that carry a class's meaning are listed too, since only a person can tell.
    others = [trait for trait in distinct(traits, _N_LISTED) if not reasons[trait]]
    others = [trait for trait in others if trait in distinct([*suspects, trait], len(suspects) + 1)]
    records, segments = [], []
    for trait in [*suspects, *others]:
        about = (
            trait.text,
            classes.labels[trait.association.group],
            bool(reasons[trait]),
            trait.kind,
        )
        reason = reasons[trait] or "It stands in running text, and may rightly go with its class"
        example = str(trait.excerpt(int(trait.rows_in_group[0])))
        records.append((*about, None, *_shares(trait, members), f"{reason}.", example))
        segments.append(trait.segment_name(names))
    found = pd.DataFrame(records, columns=_COLUMNS).astype({"suspect": bool})
    found["segment"] = pd.Series(segments, dtype=object)
    return found, _summary(found[found["suspect"]], table.index.n_distinct)


def _shares(trait: Trait, members: Array) -> tuple[float, float]:
    """Return the shares of the texts that have a trait, in its class and elsewhere."""
    n_inside, n_class = len(trait.rows_in_group), int(members[:, trait.association.group].sum())
    return n_inside / n_class, (len(trait.rows) - n_inside) / max(len(members) - n_class, 1)


def _goes_with_one_class(trait: Trait, members: Array) -> bool:
    association = trait.association
    return (
        association.z >= at.EXCLUSIVE_Z
        and association.specificity >= at.GIVEAWAY_SPECIFICITY
        and association.n_in_group >= at.FEWEST_IN_CLASS
        and _shares(trait, members)[0] >= at.GIVEAWAY_SHARE
    )


def _summary(suspects: "pd.DataFrame", n_distinct: int) -> str:
    if n_distinct < at.FEWEST_TEXTS:
        return f"Traits were not tested: that takes {at.FEWEST_TEXTS} different texts."
    if suspects.empty:
        return "No tag, mark, shape or other trait of form gives a class away."
    named = [
        f"{quote(shorten(one.text, 50))} gives away {quote(shorten(str(one.target)))}: it is in "
        f"{one.share_inside:.0%} of its texts, and in {one.share_outside:.1%} of the others."
        for one in suspects[:_N_NAMED].itertuples()
    ]
    more = f" There are {len(suspects)} such traits." if len(suspects) > _N_NAMED else ""
    return " ".join(named) + more
