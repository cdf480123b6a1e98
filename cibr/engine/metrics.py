"""Accuracy, per-class figures, confusion and its entropy, for both tasks."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import entr

from cibr.structures.clip import Clip
from cibr.structures.labels import UNLABELLED, LabelSet
from cibr.structures.prediction import Prediction

Metrics = dict[str, Any]


def score(predictions: Sequence[Prediction], clips: Sequence[Clip], labels: LabelSet) -> Metrics:
    """The figures of `group`, `individual` and, where the labels have one, `coarse_group`."""
    truth = np.array([clip.group for clip in clips])
    groups = np.array([prediction.group_probabilities for prediction in predictions])
    metrics = {
        "group": classification(groups, truth, labels.groups),
        "individual": classification(
            np.concatenate([prediction.behaviour_probabilities for prediction in predictions]),
            np.concatenate([clip.person_labels for clip in clips]),
            labels.behaviours,
        ),
    }
    if names := list(dict.fromkeys(labels.coarse)):
        coarse = np.array([*map(names.index, labels.coarse), UNLABELLED])
        merged = groups @ np.eye(len(names))[coarse[:-1]]
        metrics["coarse_group"] = classification(merged, coarse[truth], names)
    return metrics


def classification(probabilities: np.ndarray, truth: np.ndarray, names: Sequence[str]) -> Metrics:
    """One task's figures, over its labelled rows. What is undefined is None.

    A row of NaN is someone who was missed: an error, which `confusion` has no column for.
    """
    probabilities, truth = probabilities[truth != UNLABELLED], truth[truth != UNLABELLED]
    support = np.bincount(truth, minlength=len(names))
    found = ~np.isnan(probabilities[:, 0])
    probabilities, truth = probabilities[found], truth[found]
    predicted = probabilities.argmax(1)
    confusion = np.zeros((len(names), len(names)), int)
    np.add.at(confusion, (truth, predicted), 1)

    right, answers, rows = confusion.diagonal(), confusion.sum(0), confusion.sum(1)
    recalls = right[support > 0] / support[support > 0]
    bits = entr(confusion[rows > 0] / rows[rows > 0, None]).sum(1) / np.log(2)
    confidence = probabilities.max(1)
    gaps = np.bincount((10 * confidence).astype(int).clip(max=9), confidence - (predicted == truth))
    return {
        "count": int(support.sum()),
        "accuracy": _ratio(right.sum(), support.sum()),
        "mean_class_accuracy": _ratio(recalls.sum(), len(recalls)),
        "entropy": _ratio(bits.sum(), len(bits)),
        "calibration_error": _ratio(np.abs(gaps).sum(), len(truth)),
        "missed": int((~found).sum()),
        "classes": list(names),
        "confusion": confusion.tolist(),
        "per_class": {
            name: {
                "count": int(support[i]),
                "precision": _ratio(right[i], answers[i]),
                "recall": _ratio(right[i], support[i]),
                "f1": _ratio(2 * right[i], answers[i] + support[i]),
            }
            for i, name in enumerate(names)
        },
    }


def _ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
