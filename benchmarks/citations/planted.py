"""Invented facts in real passages, with answers that reword them.

Every case also has a decoy: another invented fact about the same subject. The two splits share
neither their kinds of fact nor their passages.
"""

import random

from benchmarks.citations.cases import ROWS, make_case, records
from skxai._text import sentence_spans

KINDS = {"one": 1, "two": 2, "none": 0}  # how many sources hold the fact

# Each has the kind of value, a question, two wordings for the sources, the answer and the decoy.
FACTS = {
    "dev": """
year|When was the {s} bridge built?|Work on the {s} bridge was completed in {v}.|In {v}, engineers finished the crossing known as the {s} bridge.|The {s} bridge was built in {v}.|The {s} bridge was built of grey stone.
person|Who founded the {s} company?|{v} set up the firm {s} with family savings.|The {s} business owes its existence to {v}, who started it.|The founder of the {s} company is {v}.|The {s} company sells garden tools.
place|Where was the painter {s} born?|{s}, a painter, came into the world in the town of {v}.|The birthplace of the artist {s} is {v}.|The painter {s} was born in {v}.|The painter {s} is known for winter landscapes.
number|How many rooms does the {s} hotel have?|Guests of the {s} hotel can choose among {v} bedrooms.|With {v} rooms, the {s} is the largest hotel in the valley.|The {s} hotel has {v} rooms.|The {s} hotel has a garden and a lake.
thing|What does the {s} beetle eat?|The diet of the {s} beetle consists of {v}.|Nothing but {v} serves as food for {s} beetles.|The {s} beetle feeds on {v}.|The {s} beetle lives for two summers.
""",
    "test": """
year|When did the {s} library close?|The doors of the {s} library were shut for good in {v}.|{v} was the last year in which anyone could borrow from the {s} library.|The {s} library closed in {v}.|The {s} library stood next to the town hall.
person|Who wrote the novel {s}?|{s} is a novel from the pen of {v}.|The author {v} is best remembered for the book {s}.|The novel {s} was written by {v}.|The novel {s} was made into a film.
place|Where does the river {s} begin?|The source of the {s} lies in the hills above {v}.|Near {v}, a spring gives rise to the {s}.|The river {s} starts near {v}.|The river {s} freezes in most winters.
number|How tall is the {s} tower?|From base to tip, the {s} tower measures {v} metres.|At {v} metres, the {s} tower dominates the skyline.|The {s} tower is {v} metres tall.|The {s} tower is open to visitors on Sundays.
thing|What is the dish {s} made from?|Cooks prepare {s} mainly with {v}.|The chief ingredient of {s} is {v}.|The dish {s} is made from {v}.|The dish {s} is served at weddings.
person|Who discovered the comet {s}?|It was {v} who first spotted the comet {s}.|{v} noticed a faint object, which was later named comet {s}.|The comet {s} was discovered by {v}.|The comet {s} was bright enough to be seen by day.
place|Where is the {s} festival held?|Every summer, {v} hosts the {s} festival.|Fans of the {s} festival gather each year in {v}.|The {s} festival takes place in {v}.|The {s} festival lasts for a week.
number|How many people live on the island of {s}?|The last census counted {v} inhabitants on {s} island.|The island {s} has a population of {v}.|About {v} people live on the island of {s}.|The island of {s} can be reached only by ferry.
year|When did the ship {s} sink?|A storm sent the vessel {s} to the bottom in {v}.|The wreck of the {s} has lain on the seabed since {v}.|The ship {s} sank in {v}.|The ship {s} carried timber and wool.
thing|What does the town of {s} export?|Foreign buyers come to {s} for its {v}.|Most goods that leave the port of {s} are {v}.|The town of {s} mainly exports {v}.|The town of {s} has a small railway station.
""",
}
_SYLLABLES = "bar vel tor mi quen dra lo zan fer ul ko nis ta rem gol shi wen pa".split()
_THINGS = "acorns barley chestnuts figs lentils mushrooms pumpkins radishes seaweed walnuts".split()


def planted_case(split, kind, index):
    """Return a case, with the positions of the sentences that hold the fact as `holders`."""
    draw = random.Random(f"{split} {kind} {index}")

    def name():
        return "".join(draw.sample(_SYLLABLES, 3)).capitalize()

    lines = FACTS[split].strip().splitlines()
    of_value, *texts = lines[index % len(lines)].split("|")
    values = {
        "year": draw.randint(1700, 1999),
        "number": draw.randint(120, 980),
        "person": f"{name()} {name()}",
        "place": name(),
        "thing": draw.choice(_THINGS),
    }
    subject = name()
    question, *wordings, answer, decoy = (t.format(s=subject, v=values[of_value]) for t in texts)
    sources = [records("qed")[row]["passage"] for row in draw.sample(ROWS[split], 3)]
    planted = draw.sample(wordings, KINDS[kind])
    for source, sentence in zip(draw.sample(range(3), 3), [decoy, *planted], strict=False):
        text = sources[source]
        place = draw.choice(sentence_spans(text))[0]
        sources[source] = f"{text[:place]}{sentence} {text[place:]}"
    case = make_case(question, sources, answer)
    holders = [
        position
        for position, (source, start, stop) in enumerate(case["sentences"])
        if any(sentence in sources[source][start:stop] for sentence in planted)
    ]
    assert len(holders) == len(planted)
    return {**case, "holders": holders}
