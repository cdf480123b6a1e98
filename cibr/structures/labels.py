"""What a dataset's labels are called, and how they behave."""

from dataclasses import dataclass

UNLABELLED = -1


@dataclass(frozen=True)
class LabelSet:
    """The classes of the two tasks.

    Attributes:
        groups: the names of what a whole group does in a clip.
        behaviours: the names of what one person does.
        mirrored: each group label's name in a mirror image, where any differs.
        coarse: each group label's name in a coarser scheme that is reported too.
    """

    groups: tuple[str, ...]
    behaviours: tuple[str, ...]
    mirrored: tuple[str, ...] = ()
    coarse: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for field, names in vars(self).items():
            object.__setattr__(self, field, tuple(names))
        for names in (self.groups, self.behaviours):
            if not names or len(set(names)) < len(names):
                raise ValueError(f"each task needs at least one name, and none twice: {names}")
        if self.mirrored and sorted(self.mirrored) != sorted(self.groups):
            raise ValueError("`mirrored` must hold the group names, in another order")
        if self.coarse and len(self.coarse) != len(self.groups):
            raise ValueError("`coarse` needs one name for each group label")

    @property
    def mirror(self) -> list[int]:
        """Each group label's index in a mirror image."""
        return [self.groups.index(name) for name in self.mirrored or self.groups]
