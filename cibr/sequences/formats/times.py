"""Times as people and spreadsheets spell them."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import timedelta
from typing import Self

from cibr.errors import InputError
from cibr.structures.timeline import SECOND

MINUTE, HOUR = 60 * SECOND, 3600 * SECOND
MAX_TIME = 24 * HOUR
SPELLINGS = "Write seconds (75.5), minutes and seconds (1:15), or 00:01:15.5."

_NUMBER = r"(?:\d{1,15}(?:[.,]\d*)?|[.,]\d+)"
_GROUPED = re.compile(r"\d{1,3}([ '’])\d{3}(?:\1\d{3}){0,3}(?:[.,]\d+)?")
_CLOCK = re.compile(
    r"(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4}[ t])?"  # A date before a time of day.
    r"(?:(\d{1,6}):)?(\d{1,6}):([0-5]?\d(?:[.,]\d+)?) ?([ap]m)?"
)
_WORDS = re.compile(
    rf"(?:({_NUMBER}) ?(?:h|hr|小时|时) ?)?(?:({_NUMBER}) ?(?:m|mins?|'|′|’|分钟?) ?)?"
    rf"(?:({_NUMBER}) ?(?:s|secs?|seconds?|\"|''|′′|”|秒))?"
)


class ExcelTime(str):
    """A cell that Excel holds as a time, spelled `h:mm:ss.mmm`."""

    cell: str
    shows_seconds: bool

    @classmethod
    def of(cls, value: timedelta, cell: str, number_format: str) -> Self:
        text = cls(spell(round(value.total_seconds() * SECOND)))
        text.cell, text.shows_seconds = cell, "s" in number_format.lower()
        return text


def spell(milliseconds: int) -> str:
    """`00:01:15.500`."""
    minutes, rest = divmod(milliseconds, MINUTE)
    return f"{minutes // 60:02}:{minutes % 60:02}:{rest / SECOND:06.3f}"


def parse_time(text: str, unit: int = SECOND) -> int | None:
    """Milliseconds, or None if `text` is no time.

    A bare number counts `unit`s. `1:15` is minutes and seconds, unless the unit is hours.
    """
    if text.isascii() and text.isdigit() and len(text) < 16:
        return int(text) * unit
    text = unicodedata.normalize("NFKC", text).strip().lower().removeprefix("+")
    if re.fullmatch(rf"{_NUMBER}(e[-+]?\d\d?)?", text):
        return round(_decimal(text) * unit)
    if grouped := _GROUPED.fullmatch(text):
        return round(_decimal(text.replace(grouped[1], "")) * unit)
    if clock := _CLOCK.fullmatch(text):
        hours, minutes, seconds, half = clock.groups()
        if hours is None and (unit == HOUR or half):
            hours, minutes, seconds = minutes, seconds, "0"
        if hours is not None and _decimal(minutes) >= 60:
            return None
        hour = int(hours) % 12 + 12 * (half == "pm") if half else int(hours or 0)
        return round(hour * HOUR + _decimal(minutes) * MINUTE + _decimal(seconds) * SECOND)
    if text and (words := _WORDS.fullmatch(text)):
        parts = zip(words.groups(), (HOUR, MINUTE, SECOND), strict=True)
        return round(sum(_decimal(part) * size for part, size in parts if part))
    return None


def _decimal(text: str) -> float:
    return float(text.replace(",", "."))


def require_time(text: str, where: str, what: str, unit: int = SECOND) -> int:
    """Milliseconds, or a message that says why `text` is not the time wanted."""
    if (time := parse_time(text, unit)) is None:
        cause = f"cannot read the {what} '{text[:40]}'" if text else f"the {what} is empty"
        if text.startswith("-") and parse_time(text[1:]):
            cause = f"the {what} '{text}' is negative"
        raise InputError(f"{where}: {cause}. {SPELLINGS}")
    if time > MAX_TIME:
        raise InputError(
            f"{where}: the {what} '{text}' is past the limit of 24 hours. If times are in "
            "milliseconds, add (ms) to their headers. If Excel took minutes and seconds such as "
            "25:30 for hours and minutes, type them as 0:25:30."
        )
    return time


def refuse_excel_hours(times: Sequence[tuple[int, str]], origin: str) -> None:
    """Stop at minutes and seconds that Excel has taken for hours and minutes."""
    cells = [(parse_time(text) or 0, text) for _, text in times if isinstance(text, ExcelTime)]
    first = min((time for time, _ in cells), default=0)
    late = [(time, text) for time, text in cells if time > first + 4 * HOUR]
    doubtful = [(time, text) for time, text in cells if time and not text.shows_seconds]
    if all(time % MINUTE == 0 for time, _ in late):
        doubtful += late
    for time, text in doubtful:
        if time % MINUTE == 0:
            hours, minutes = divmod(time // MINUTE, 60)
            raise InputError(
                f"{origin}, cell {text.cell}: Excel holds {hours}:{minutes:02} as {hours} hours "
                f"and {minutes} minutes, and it was probably typed as minutes and seconds. Type "
                f"times as 0:{hours:02}:{minutes:02}, or as seconds. If hours are meant, add "
                "(hh:mm) to the headers of the times."
            )


def thousands_mark(times: Sequence[tuple[int, str]], origin: str, delimiter: str) -> str:
    """The mark between thousands, where other times show that decimals have the other mark."""
    numbers = [(row, text) for row, text in times if not text.isdigit() and ":" not in text]
    for mark, decimal in (",.", ".,"):
        marked = [(row, text) for row, text in numbers if mark in text]
        grouped = re.compile(rf"[1-9]\d{{0,2}}([{mark}]\d{{3}})+([{decimal}]\d+)?")
        if not marked or not all(grouped.fullmatch(text) for _, text in marked):
            continue
        if any(decimal in text for _, text in numbers):
            return mark
        if mark == "," and delimiter != ";":
            row, text = marked[0]
            raise InputError(
                f"{origin}, row {row}: '{text}' could be {text.replace(',', '')} or "
                f"{text.replace(',', '.')}. Save the times without thousands separators, or with "
                "a decimal point."
            )
    return ""
