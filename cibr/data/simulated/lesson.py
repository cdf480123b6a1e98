"""A simulated lesson's truth: where everyone is, and what they do, each second."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from cibr.data import classroom
from cibr.data.simulated.room import MAX_PEOPLE, MIN_PEOPLE, TEACHER, furnish, nearness
from cibr.data.simulated.script import Script

BEHAVIOURS = (*classroom.BEHAVIOURS, "none")
SEQUENCES = tuple(classroom.SEQUENCES.values())

_SEATED, _STANDING = (0.046, 0.14), (0.05, 0.19)


@dataclass(frozen=True, eq=False)
class SimulatedLesson:
    """One lesson. The teacher is person 0.

    Attributes:
        seed: what the lesson, and the look of its room, were drawn from.
        boxes: (seconds, people, 4), `x1, y1, x2, y2` as fractions of the picture.
        behaviours: (seconds, people) indices into `BEHAVIOURS`.
        sequences: (seconds,) indices into `SEQUENCES`.
        tables: (people,) each person's table, and -1 for the teacher.
        table_places: (tables, 2) the middle of each table.
    """

    seed: int
    boxes: np.ndarray
    behaviours: np.ndarray
    sequences: np.ndarray
    tables: np.ndarray
    table_places: np.ndarray


def simulate_lesson(
    seed: int, seconds: int, people: int | None = None, spurious: float = 0.9
) -> SimulatedLesson:
    """A lesson of 5 to 35 people, whose spurious habits hold with probability `spurious`."""
    rng, fidget = np.random.default_rng(seed).spawn(2)
    people = people or int(rng.integers(MIN_PEOPLE, MAX_PEOPLE + 1))
    room = furnish(rng, people)
    script = list(islice(Script(rng, room, spurious), seconds))

    build = np.tile(_SEATED, (people, 1))
    build[TEACHER] = _STANDING
    build *= fidget.uniform(0.92, 1.08, (people, 1))
    feet = np.tile(room.seats, (seconds, 1, 1))
    feet[:, TEACHER] = [second.teacher for second in script]
    feet += fidget.normal(0, 0.0015, feet.shape)
    width, height = np.moveaxis(build * nearness(feet[..., 1:]), -1, 0)
    x, y = np.moveaxis(feet, -1, 0)
    return SimulatedLesson(
        seed=seed,
        boxes=np.stack([x - width / 2, y - height, x + width / 2, y], -1).astype(np.float32),
        behaviours=np.array([[BEHAVIOURS.index(b) for b in s.behaviours] for s in script]),
        sequences=np.array([SEQUENCES.index(second.sequence) for second in script]),
        tables=room.tables,
        table_places=room.table_places,
    )
