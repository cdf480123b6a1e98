"""Detectors: YOLOv11-ASV and its relatives, their training, and pretrained person detectors."""
