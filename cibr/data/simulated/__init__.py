"""A seeded classroom with known truth. Figures on it are always called simulated."""
