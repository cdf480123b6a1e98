"""The small typed records that pass between stages. Import each from its own module."""
