"""Recognise how a group interacts in video, and what each person in it does."""

import os

__version__ = "0.1.0"

# The Hugging Face client reports on its use by default, and reads this when it is imported.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
