"""What happened, in a few plain sentences."""

import numpy as np

from cibr.report.transitions import RARE
from cibr.report.words import count, length, listed, number, percent
from cibr.sequences.comparison import Comparison
from cibr.sequences.results import lesson_types
from cibr.sequences.statistics import Analysis
from cibr.structures.timeline import SECOND

_TYPES = {
    "practice": "a practice lesson: the students had the floor most of the time",
    "lecture": "a lecture: the teacher had the floor most of the time",
    "dialogue": "a dialogue: the floor often passed between teacher and students",
    "mixed": "a mixed lesson: teacher and students each had the floor for long spells",
}


def summarise(analysis: Analysis, comparison: Comparison | None = None) -> list[str]:
    """Short paragraphs that claim no more than the statistics show."""
    paragraphs = [
        [_extent(analysis), _shares(analysis)],
        [_talk(analysis), _lesson_type(analysis)],
        [_order(analysis), _chain(analysis)],
    ]
    if comparison:
        paragraphs.insert(1, [_contrast(comparison)])
    return [" ".join(filter(None, sentences)) for sentences in paragraphs if any(sentences)]


def _quoted(analysis: Analysis, at: int) -> str:
    return f"“{analysis.corpus.name(analysis.corpus.codes[at])}”"


def _extent(analysis: Analysis) -> str:
    pooled, lessons = analysis.pooled, len(analysis.lessons)
    events, codes = count(pooled.events.sum(), "event"), count(len(analysis.corpus.codes), "code")
    if not analysis.timed:
        where = f"The {lessons:,} lessons have" if lessons > 1 else "The coding has"
        return f"{where} {events} in {codes}."
    span, unseen = length(pooled.duration / SECOND), (pooled.duration - pooled.observed) / SECOND
    text = (
        f"The {lessons:,} lessons last {span} in all" if lessons > 1 else f"The lesson lasts {span}"
    )
    return text + (f", with {length(unseen)} not observed." if unseen else ".")


def _shares(analysis: Analysis) -> str:
    shares = analysis.shares(analysis.pooled)
    first, *rest = [at for at in np.argsort(-shares, kind="stable")[:3] if shares[at]] or [0]
    whole = "the observed time" if analysis.timed else "the events"
    text = f"{_quoted(analysis, first)} takes {percent(shares[first])} of {whole}"
    others = [f"{_quoted(analysis, at)} {percent(shares[at])}" for at in rest]
    text = f"The code {listed([text, *others])}."
    if analysis.timed and (uncoded := 1 - shares.sum()) >= 0.05:
        text += f" Another {percent(uncoded)} has no code."
    return text


def _talk(analysis: Analysis) -> str:
    ratios, scheme = analysis.pooled.fias_ratios, analysis.corpus.scheme
    teacher, pupils = ratios.get("teacher_talk"), ratios.get("pupil_talk")
    if teacher is None or pupils is None or scheme is None:
        return ""
    about = "" if scheme.is_flanders else "about "
    aside = ", not counting group work" if scheme.name in ("behaviours", "fill-plus") else ""
    return (
        f"The teacher talks {about}{percent(teacher / 100)} of the time and the students "
        f"{percent(pupils / 100)}{aside}."
    )


def _lesson_type(analysis: Analysis) -> str:
    if not (types := lesson_types(analysis)):
        return ""
    if len(analysis.lessons) == 1:
        return f"By S-T analysis this is {_TYPES[next(iter(types))]}."
    counts = [f"{n:,} as {kind}" for kind, n in types.items()]
    return f"Of the lessons, S-T analysis classes {listed(counts)}."


def _order(analysis: Analysis) -> str:
    lag = analysis.lag
    if lag.p is None:
        return f"The order of the codes cannot be tested: {lag.untested}."
    if lag.p >= 0.05:
        return "Taken as a whole, the order of the codes cannot be told from chance."
    pairs = [(i, j) for i, j in lag.significant() if i != j and lag.counts[i, j] > RARE][:3]
    when = "" if lag.lag == 1 else f", {lag.lag} events later,"
    links = [
        f"{_quoted(analysis, i)} {'to' if n else f'leads{when} to'} {_quoted(analysis, j)} "
        f"({count(lag.counts[i, j], 'time')})"
        for n, (i, j) in enumerate(pairs)
    ]
    if not links:
        return "The order of the codes differs from chance."
    return f"More often than chance would have it, {listed(links)}."


def _chain(analysis: Analysis) -> str:
    if not analysis.chains:
        return ""
    chain = analysis.chains[0]
    names = " → ".join(map(analysis.corpus.name, chain.codes))
    return f"The commonest chain of three is {names} ({count(chain.times, 'time')})."


def _contrast(comparison: Comparison) -> str:
    first, second = (f"“{name}”" for name in comparison.sets)
    if min(comparison.sizes) < 2:
        return (
            f"With one lesson in a set, no difference between {first} and {second} can be tested."
        )
    clear = [one for one in comparison.contrasts if one.p_holm < 0.05]
    clear.sort(key=lambda one: (one.measure.family != "share", -abs(one.difference.value)))
    if not clear:
        return (
            f"No difference between {first} and {second} stands out from the variation among "
            "lessons, given how many measures were compared. More lessons might show one."
        )
    changes = [
        f"“{one.measure.name}” goes from {number(one.first, places)}{one.measure.unit} to "
        f"{number(one.second, places)}{one.measure.unit}"
        for one in clear[:3]
        for places in [1 if one.measure.unit else 2]
    ]
    return (
        f"From {first} to {second}, {listed(changes)}. In all, {len(clear)} of "
        f"{len(comparison.contrasts)} measures differ by more than the variation among lessons "
        "explains."
    )
