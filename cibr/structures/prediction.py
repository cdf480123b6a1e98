"""What a model says of one clip."""

from dataclasses import dataclass

import numpy as np

from cibr.structures.labels import LabelSet


@dataclass(frozen=True)
class Prediction:
    """Calibrated probabilities for the group, and for each person in the clip's order.

    Attributes:
        labels: the classes' names.
        group_probabilities: (group labels,).
        behaviour_probabilities: (people, behaviours), and NaN for someone in none of the frames.
    """

    labels: LabelSet
    group_probabilities: np.ndarray
    behaviour_probabilities: np.ndarray

    @property
    def group(self) -> str:
        """The likeliest group label."""
        return self.labels.groups[self.group_probabilities.argmax()]

    @property
    def confidence(self) -> float:
        """That label's probability."""
        return float(self.group_probabilities.max())

    @property
    def behaviours(self) -> list[str | None]:
        """Each person's likeliest behaviour, or None for someone in none of the frames."""
        return [
            None if np.isnan(row[0]) else self.labels.behaviours[row.argmax()]
            for row in self.behaviour_probabilities
        ]
