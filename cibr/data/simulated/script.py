"""What happens in a simulated lesson, second by second.

A lesson is a chain of episodes:

- lecturing: the teacher lectures;
- ordering: an instruction, a response from a few pupils, then seat work;
- question and answer: a question, a pupil's response, and its acceptance or rejection; or a
  pupil's initiative talk, and the teacher's response;
- group discussion: every table discusses;
- student discussion: one table does. The teacher may walk there to join it (student-teacher
  discussion), or to the assistant, whereupon only those two talk (teacher discussion).

Two habits are spurious, and each holds with probability `spurious`: bystanders take notes during
lectures, seat work and initiative talk, and listen otherwise; and accepted answers come from the
front half of the room, rejected ones from the back.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cibr.data.simulated.room import ASSISTANT, TEACHER, Room

_STRIDE = 0.06  # Of the picture, in a second.
_NOTE_TAKERS = {True: 0.8, False: 0.1}


class Second(NamedTuple):
    """The sequence, each person's behaviour, and where the teacher stands."""

    sequence: str
    behaviours: list[str]
    teacher: np.ndarray


class Script:
    """An endless lesson in one room."""

    def __init__(self, rng: np.random.Generator, room: Room, spurious: float) -> None:
        self.rng, self.room, self.spurious = rng, room, spurious
        self.pupils = np.arange(ASSISTANT + 1, len(room.seats))
        self.teacher = self.goal = room.seats[TEACHER]
        self.writing = np.zeros(len(room.seats), bool)

    def __iter__(self) -> Iterator[Second]:
        episodes = [self._lecture, self._order, self._questions, self._groups, self._one_table]
        while True:
            self.goal = np.array([self.rng.uniform(0.15, 0.85), 0.25])
            yield from episodes[self.rng.choice(5, p=[0.17, 0.17, 0.24, 0.12, 0.3])]()

    def _lecture(self) -> Iterator[Second]:
        self._bystanders(write=True)
        yield from self._play("lecturing", self.rng.integers(7, 15), {TEACHER: "lecture"})

    def _order(self) -> Iterator[Second]:
        self._bystanders(write=False)
        yield from self._play("ordering", 3, {TEACHER: "instruction"})
        answering = self.rng.choice(self.pupils, 3, replace=False)
        yield from self._play("ordering", 2, dict.fromkeys(answering.tolist(), "response"))
        self._bystanders(write=True)
        yield from self._play("ordering", self.rng.integers(3, 7), {})

    def _questions(self) -> Iterator[Second]:
        sequence = "question and answer"
        for _ in range(self.rng.integers(2, 4)):
            unasked, accepted = self.rng.random(2) < (0.35, 0.6)
            self._bystanders(write=unasked)
            by_depth = self.pupils[np.argsort(self.room.seats[self.pupils, 1])]
            front, back = np.array_split(by_depth, 2)
            pupil = self.rng.choice(front if accepted == self._habit_holds() else back)
            if unasked:
                turns = [(pupil, "initiative talk"), (TEACHER, "response")]
            else:
                verdict = "accept" if accepted else "reject"
                turns = [(TEACHER, "ask questions"), (pupil, "response"), (TEACHER, verdict)]
            for person, behaviour in turns:
                yield from self._play(sequence, 2, {person: behaviour})

    def _groups(self) -> Iterator[Second]:
        talking = dict.fromkeys(self.pupils.tolist(), "discussion")
        yield from self._play("group discussion", self.rng.integers(8, 15), talking)

    def _one_table(self) -> Iterator[Second]:
        self._bystanders(write=False)
        table = self.room.tables[self.rng.choice(self.pupils)]
        talking = dict.fromkeys(self.pupils[self.room.tables[self.pupils] == table], "discussion")
        kind = self.rng.choice(3, p=[0.2, 0.4, 0.4])
        if kind:
            visited = table if kind == 1 else self.room.tables[ASSISTANT]
            place = self.room.table_places[visited]
            self.goal = place + np.array([0.135 if place[0] < 0.6 else -0.135, 0.03])
            while not np.allclose(self.teacher, self.goal):
                yield from self._play("student discussion", 1, talking)
        sequence, roles = [
            ("student discussion", talking),
            ("student-teacher discussion", talking | {TEACHER: "discussion"}),
            ("teacher discussion", {TEACHER: "discussion", ASSISTANT: "discussion"}),
        ][kind]
        yield from self._play(sequence, self.rng.integers(7, 13), roles)

    def _habit_holds(self) -> bool:
        return bool(self.rng.random() < self.spurious)

    def _bystanders(self, write: bool) -> None:
        share = _NOTE_TAKERS[write == self._habit_holds()]
        self.writing[self.pupils] = self.rng.random(len(self.pupils)) < share

    def _play(
        self, sequence: str, seconds: int | np.integer, roles: dict[int, str]
    ) -> Iterator[Second]:
        idle = ["take notes" if writes else "none" for writes in self.writing]
        behaviours = [roles.get(person, other) for person, other in enumerate(idle)]
        for _ in range(seconds):
            way = self.goal - self.teacher
            self.teacher = self.teacher + way * _STRIDE / max(np.hypot(*way), _STRIDE)
            yield Second(sequence, behaviours, self.teacher)
