"""Recognise how a group interacts in video, and what each person in it does."""

__version__ = "0.1.0"
