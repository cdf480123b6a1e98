"""Coded timelines: their files, their coding schemes and their statistics."""
