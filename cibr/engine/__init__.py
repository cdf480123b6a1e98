"""Training, evaluation, checkpoints, metrics and the feature cache."""
