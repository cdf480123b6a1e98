"""From a coder's labels to a coded lesson: learn, check, and code only what earns trust."""

from collections.abc import Mapping, Sequence

import numpy as np

from cibr.errors import InputError
from cibr.lesson.coding.codes import PEOPLE, Codes, at_frames, at_sightings, to_intervals
from cibr.lesson.coding.labels import overlay
from cibr.lesson.coding.learner import Learner
from cibr.lesson.coding.merging import half_coded, merge_people
from cibr.lesson.coding.nodes import LessonClips, Projection
from cibr.lesson.coding.saved_model import SavedModel
from cibr.lesson.coding.suggestions import first_suggestions, least_certain
from cibr.lesson.coding.trust import hold_out, judge
from cibr.lesson.config import LessonConfig
from cibr.lesson.scan import Scan
from cibr.sequences.corpus import MAX_CODES
from cibr.structures.coding import BEHAVIOUR, SEQUENCE, Coding, Labels, Suggestion, Trust
from cibr.structures.people import People
from cibr.structures.timeline import SECOND, UNOBSERVED, Interval
from cibr.video import Recording

Tasks = dict[str, Codes]


def require_learnable(labels: Labels) -> None:
    """Refuse labels from which nothing can be told apart, before any long work."""
    used = [{one.code for one in tier} - {UNOBSERVED} for tier in labels.tiers.values()]
    used.append({m.behaviour for m in labels.marks} - {""} | {one.code for one in labels.others})
    if (most := max(used, key=len)) and len(most) == 1:
        raise InputError(
            f"the labels have only one code, '{most.pop()}', so there is nothing to tell apart. "
            "Also code a stretch in which something else happens."
        )
    if len(most) > MAX_CODES:
        raise InputError(f"the labels have {len(most):,} codes, and the limit is {MAX_CODES}.")


def code_lesson(
    recording: Recording,
    scan: Scan,
    people: People,
    sound: np.ndarray,
    labels: Labels,
    given: SavedModel | None,
    config: LessonConfig,
) -> tuple[Coding, SavedModel | None]:
    """The lesson's codes, and the model that was learnt if it earned any trust."""
    settings = config.coding
    projection = Projection.fit(scan, people, settings.components)
    features = projection.describe(scan, people, sound)
    suggestions = first_suggestions(people, features)
    persons, notes = at_sightings(labels, people)
    truth = {t: at_frames(labels.tiers.get(t, []), people) for t in (SEQUENCE, BEHAVIOUR)}
    truth = {task: codes for task, codes in (truth | {PEOPLE: persons}).items() if codes.used}
    coded = np.zeros(len(people.times), bool)
    for task, codes in truth.items():
        coded[_frames(task, people)[codes.coded]] = True

    if given is None:
        clips = LessonClips(people, features, settings.frames)
        learners, trust = _learn(clips, truth, coded, suggestions, config)
        model = SavedModel(
            learners, [t for t in trust if trust[t].better], settings.frames, projection
        )
    else:
        model, clips = given, given.clips(recording, scan, people, sound)
    answers = _code(model.learners, clips, np.arange(len(coded))) if model.tasks else {}
    if given is not None:
        trust = _judge(truth, answers, coded, coded, people, settings.scheme)
    failed = {task for task, one in trust.items() if not one.better and len(one.examples) > 1}
    answers = {t: codes for t, codes in answers.items() if t in model.tasks and t not in failed}
    merged = BEHAVIOUR in {*model.tasks} - failed - {*answers, *labels.tiers} and PEOPLE in answers

    behaviours = persons.over(answers.get(PEOPLE, persons))
    stream = (
        []
        if BEHAVIOUR in labels.tiers
        else merge_people(behaviours if merged else persons, people, settings.scheme)
    )
    if PEOPLE in truth and not _mostly_coded(persons, people):
        notes.append(
            "Most people have no behaviour in the coded time, so the model cannot learn what "
            "someone who only listens looks like. Code everyone else too, for instance as none."
        )
    coding = Coding(
        intervals=_tiers(labels, answers, stream, people),
        behaviours=behaviours.names,
        confidence=behaviours.confidence,
        tasks=[*answers, *[BEHAVIOUR] * merged],
        trust=trust,
        given=given is not None,
        suggestions=suggestions + least_certain(people, _doubt(answers, people) * ~coded),
        notes=notes,
    )
    return coding, model if given is None and model.tasks else None


def _learn(
    clips: LessonClips,
    truth: Tasks,
    coded: np.ndarray,
    suggestions: Sequence[Suggestion],
    config: LessonConfig,
) -> tuple[list[Learner], dict[str, Trust]]:
    """Learn from a part of the coded time, check on the rest, and then learn from all of it."""
    people, settings = clips.people, config.coding
    learnt, held = hold_out(coded, people, suggestions)
    earlier = {task: codes.only(learnt[_frames(task, people)]) for task, codes in truth.items()}
    # One learner for each lesson-level tier that has two codes, or else one for the people alone.
    varied = {task: codes for task, codes in truth.items() if len(codes.used) > 1}
    tiers = [tier for tier in (SEQUENCE, BEHAVIOUR) if tier in varied] or [SEQUENCE] * bool(varied)
    learners = [Learner.untaught(tier, varied, clips.width, settings) for tier in tiers]
    for learner in learners:
        learner.learn(clips, earlier, settings, config.device)
    checked = _code(learners, clips, np.flatnonzero(held), truth)
    trust = _judge(truth, checked, learnt, held, people, settings.scheme)
    if any(one.better for one in trust.values()):
        for learner in learners:
            learner.learn(clips, truth, settings, config.device)
    return learners, trust


def _tiers(
    labels: Labels, answers: Tasks, merged: list[Interval], people: People
) -> list[Interval]:
    """Each lesson-level tier from start to end: the coder's intervals over the model's."""
    intervals, frames = [], np.arange(len(people.times))
    for tier in (SEQUENCE, BEHAVIOUR):
        layer = to_intervals(answers[tier], frames, people, tier) if tier in answers else []
        layer = overlay(layer, merged if tier == BEHAVIOUR else [])
        if layer := overlay(layer, labels.tiers.get(tier, [])):
            unseen = Interval(0, round(people.duration * SECOND), UNOBSERVED, tier, source="model")
            intervals += overlay([unseen], layer)
    return intervals


def _mostly_coded(persons: Codes, people: People) -> bool:
    """Whether bystanders were coded too. Taught only by speakers, a model has everyone speak."""
    return bool(half_coded(persons, people)[people.count(persons.coded) > 0].mean() >= 0.25)


def _frames(task: str, people: People) -> np.ndarray:
    return people.sightings.frames if task == PEOPLE else np.arange(len(people.times))


def _code(
    learners: Sequence[Learner], clips: LessonClips, frames: np.ndarray, truth: Tasks | None = None
) -> Tasks:
    answers = (learner.code(clips, frames, truth) for learner in reversed(learners))
    return {task: codes for one in answers for task, codes in one.items() if codes.used}


def _judge(
    truth: Tasks,
    answers: Tasks,
    learnt: np.ndarray,
    held: np.ndarray,
    people: People,
    scheme: str | None,
) -> dict[str, Trust]:
    """Each task's trust. The stream that is merged from people's behaviours must earn its own."""
    truth, answers = dict(truth), dict(answers)
    if PEOPLE in truth and not _mostly_coded(truth[PEOPLE], people):
        del truth[PEOPLE]
    if PEOPLE in truth and BEHAVIOUR not in truth:
        for tasks in (truth, answers):
            if PEOPLE in tasks and BEHAVIOUR not in tasks:
                tasks[BEHAVIOUR] = at_frames(merge_people(tasks[PEOPLE], people, scheme), people)
    trust = {}
    for task, codes in truth.items():
        guess = answers.get(task, Codes.by_coder([""] * len(codes.names)))
        seats = people.sightings.tracks if task == PEOPLE else None
        trust[task] = judge(
            codes, guess, learnt, held, _frames(task, people), seats, people.interval
        )
    return trust


def _doubt(answers: Mapping[str, Codes], people: People) -> np.ndarray:
    doubt = np.zeros(len(people.times))
    for task, codes in answers.items():
        frames = _frames(task, people)
        total = np.bincount(frames, np.nan_to_num(1 - codes.confidence), len(doubt))
        doubt += total / np.bincount(frames, minlength=len(doubt)).clip(1)
    return doubt
