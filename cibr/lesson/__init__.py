"""From a recording to its people, tracks and groups. Start at `analysis.analyze`."""
