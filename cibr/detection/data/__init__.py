"""Labelled pictures: the COCO and YOLO layouts, augmentation and batches."""
