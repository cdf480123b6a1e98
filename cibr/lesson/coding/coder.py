"""From a coder's labels to a coded lesson: learn, check, and code only what earns trust."""

from collections.abc import Mapping, Sequence

import numpy as np

from cibr.errors import InputError
from cibr.lesson.coding.codes import PEOPLE, Codes, at_frames, at_sightings, to_intervals
from cibr.lesson.coding.labels import overlay
from cibr.lesson.coding.learner import Learner
from cibr.lesson.coding.merging import merge_people
from cibr.lesson.coding.nodes import LessonClips, Projection
from cibr.lesson.coding.saved_model import SavedModel
from cibr.lesson.coding.suggestions import first_suggestions, least_certain
from cibr.lesson.coding.trust import hold_out, judge
from cibr.lesson.config import CodingConfig, LessonConfig
from cibr.lesson.scan import Scan
from cibr.report.words import count
from cibr.sequences.corpus import MAX_CODES
from cibr.structures.coding import BEHAVIOUR, SEQUENCE, Coding, Labels, Trust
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
    settings, everywhere = config.coding, np.arange(len(people.times))
    projection = Projection.fit(scan, people, settings.components)
    features = projection.describe(scan, people, sound)
    suggestions = first_suggestions(people, features)
    persons, lost = at_sightings(labels, people)
    truth = {tier: at_frames(intervals, people) for tier, intervals in labels.tiers.items()}
    truth = {task: codes for task, codes in (truth | {PEOPLE: persons}).items() if codes.used}
    coded = people.count(persons.coded) > 0
    for tier in truth.keys() - {PEOPLE}:
        coded |= truth[tier].coded

    model, trust, answers = given, {}, {}
    clips = LessonClips(people, features, settings.frames)
    if given is not None:
        clips = given.clips(recording, scan, people, sound)
        answers = _code(given.learners, clips, everywhere)
        trust = _judge(truth, answers, coded, coded, people, settings.scheme)
        failed = [task for task, one in trust.items() if not one.better and len(one.examples) > 1]
        tasks = [task for task in given.tasks if task not in failed]
    else:
        learnt, held = hold_out(coded, people, suggestions)
        earlier = {t: codes.only(learnt[_frames(t, people)]) for t, codes in truth.items()}
        learners = _learners(truth, features.shape[1], settings)
        for learner in learners:
            learner.learn(clips, earlier, settings, config.device)
        checked = _code(learners, clips, np.flatnonzero(held), truth)
        trust = _judge(truth, checked, learnt, held, people, settings.scheme)
        if tasks := [task for task, one in trust.items() if one.better]:
            for learner in learners:
                learner.learn(clips, truth, settings, config.device)
            model = SavedModel(learners, tasks, settings.frames, projection)
            answers = _code(learners, clips, everywhere)

    answers = {task: codes for task, codes in answers.items() if task in tasks}
    tasks = [task for task in tasks if task in answers or (task == BEHAVIOUR and PEOPLE in answers)]
    behaviours = persons.over(answers.get(PEOPLE, persons))
    intervals = []
    for tier in (SEQUENCE, BEHAVIOUR):
        layer = to_intervals(answers[tier], everywhere, people, tier) if tier in answers else []
        if tier == BEHAVIOUR and tier not in truth:
            merged = tier in tasks and tier not in answers
            layer = overlay(
                layer, merge_people(behaviours if merged else persons, people, settings.scheme)
            )
        if layer := overlay(layer, labels.tiers.get(tier, [])):
            unseen = Interval(0, round(people.duration * SECOND), UNOBSERVED, tier, source="model")
            intervals += overlay([unseen], layer)
    suggestions += least_certain(people, _doubt(answers, people) * ~coded)
    notes = [f"{count(lost, 'label')} of people who were not found could not be used."] * bool(lost)
    coding = Coding(
        intervals,
        behaviours.names,
        behaviours.confidence,
        tasks,
        trust,
        given is not None,
        suggestions,
        notes,
    )
    return coding, None if given else model


def _frames(task: str, people: People) -> np.ndarray:
    return people.sightings.frames if task == PEOPLE else np.arange(len(people.times))


def _learners(truth: Tasks, width: int, config: CodingConfig) -> list[Learner]:
    """One for each lesson-level tier that has two codes, or else one for the people alone."""
    truth = {task: codes for task, codes in truth.items() if len(codes.used) > 1}
    tiers = [tier for tier in (SEQUENCE, BEHAVIOUR) if tier in truth] or [SEQUENCE] * bool(truth)
    return [Learner.untaught(tier, truth, width, config) for tier in tiers]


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
