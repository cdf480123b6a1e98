"""Who sits where. Places are fractions of the picture, whose top is the front of the room."""

from dataclasses import dataclass

import numpy as np

TEACHER = 0
ASSISTANT = 1
"""A second teacher, who sits at a table."""

MIN_PEOPLE, MAX_PEOPLE = 5, 35
_TABLES = np.array([(x, y) for y in (0.44, 0.66, 0.89) for x in (0.18, 0.5, 0.82)])
_SEATS = np.array([(-0.03, -0.02), (0.03, -0.02), (-0.078, 0.05), (0.078, 0.05)])


@dataclass(frozen=True)
class Room:
    """The furniture, and each person's table and seat (the foot of their box)."""

    table_places: np.ndarray
    tables: np.ndarray
    seats: np.ndarray


def furnish(rng: np.random.Generator, people: int) -> Room:
    """Seat everyone but the teacher, two to four at a table."""
    if not MIN_PEOPLE <= people <= MAX_PEOPLE:
        raise ValueError(f"the room holds {MIN_PEOPLE} to {MAX_PEOPLE} people, not {people}")
    count = max(2, -(-(people - 1) // len(_SEATS)))
    places = rng.permutation(_TABLES)[:count] + rng.uniform(-0.012, 0.012, (count, 2))
    seat, table = np.divmod(np.arange(people - 1), count)
    seats = places[table] + _SEATS[seat] * nearness(places[table, 1])[:, None]
    seats += rng.uniform(-0.004, 0.004, seats.shape)
    return Room(places, np.r_[-1, table], np.vstack([(0.5, 0.25), seats]))


def nearness(y: np.ndarray) -> np.ndarray:
    """How large things look at height `y` of the picture."""
    return 0.75 + 0.4 * y
