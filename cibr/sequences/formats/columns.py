"""Which column of a table holds what, from its header or, with none, from its shape."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache

from cibr.errors import InputError, suggest
from cibr.sequences.formats.cells import Sheet, tidy
from cibr.sequences.formats.times import HOUR, MINUTE, parse_time
from cibr.structures.timeline import SECOND

# The headers of each field, the likeliest first, without spaces, units or the word "time".
HEADERS = {
    "start": "start begin onset from starts beginning tmin t0 "
    "开始 起始 起点 time timestamp 时间 时刻",
    "end": "end stop offset to ends finish until tmax t1 结束 终止 终点 截止",
    "duration": "duration dur length 时长 持续",
    "code": "code codes behavior behaviour label annotation activity event coding action "
    "编码 代码 行为 行为编码 行为代码 教学行为 标签 活动",
    "category": "behavioralcategory behaviouralcategory category 类别 行为类别",
    "lesson": "lesson lessonid lessonname lectureid observationid observation sessionid session "
    "recording video file filename 课例 课次 课堂 课程",
    "tier": "tier tiername tierid layer 层",
    "actor": "role actor subject speaker participant person who 角色 主体 说话人",
    "coder": "coder rater observer annotator 编码者 编码员",
    "status": "status behaviortype behaviourtype",
    "confidence": "confidence",
    "source": "source",
    "comment": "comment comments note notes remark remarks filepath no id index 备注 序号",
}
TIMES = ("start", "end", "duration")
_FIELDS = {
    name: (what, rank) for what, names in HEADERS.items() for rank, name in enumerate(names.split())
}
_UNITS = {
    **dict.fromkeys(("ms", "msec", "millisecond", "milliseconds", "毫秒"), 1),
    **dict.fromkeys(("s", "ss", "sec", "secs", "second", "seconds", "秒"), SECOND),
    **dict.fromkeys(("m", "mm", "min", "mins", "minute", "minutes", "分", "分钟"), MINUTE),
    **dict.fromkeys(("h", "hh", "hour", "hours"), HOUR),
}


@dataclass
class Columns:
    """The index of each field's column. Data begins below the row numbered `header_row`."""

    index: dict[str, int]
    header_row: int = 0
    header: list[str] = field(default_factory=list)
    units: dict[str, int] = field(default_factory=dict)
    tiers: dict[str, int] = field(default_factory=dict)  # Where each tier has its own column.
    modifiers: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def choose(self, what: str, name: str, origin: str) -> None:
        """Read a field from the column that the user named."""
        names = [cell.casefold() for cell in self.header]
        if (wanted := tidy(name).casefold()) not in names:
            raise InputError(f"{origin}: no column '{name}'. {suggest(name, self.header)}")
        self.index[what] = names.index(wanted)
        self.tiers.pop(self.header[self.index[what]], None)


@lru_cache(maxsize=4096)
def _meaning(header: str) -> tuple[str, int, int]:
    """The field that a header names, how well, and the milliseconds in its unit."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", tidy(header)))
    words = re.findall(r"[^\W_]+", text.casefold())
    units = {_UNITS[word] for word in words if word in _UNITS}
    name = "".join(word for word in words if word not in _UNITS and word not in ("in", "at"))
    what, rank = _FIELDS.get(name) or _FIELDS.get(re.sub("time|时间|时刻", "", name), ("", 0))
    return what, rank, SECOND if SECOND in units or not units else max(units)


def header_fit(cells: list[str]) -> int:
    """How much a row looks like a header: 0 for not at all."""
    found = {_meaning(cell)[0] for cell in cells if len(cell) < 60}
    core = found & {*TIMES, "code", "category"}
    if found & {"code", "category"} or ("start" in core and len(cells) > 1):
        return 2 * len(core) + bool(found - core - {""})
    return 0


def find_columns(sheet: Sheet) -> Columns | None:
    """The columns under the row that is most like a header, or None if no row is."""
    if not sheet.head:
        return None
    number, cells = max(sheet.head, key=lambda row: header_fit(row[1]))
    above = {tidy(row[0]) for at, row in sheet.head if at < number} - {""}
    below = {tidy(row[0]) for at, row in sheet.head if at > number}
    fit = header_fit(cells)
    if not fit or (fit < 4 and above & below):  # Only a code that is spelled like a header.
        return None
    columns = Columns({}, number, [tidy(cell) for cell in cells])
    meanings = [_meaning(cell) for cell in cells]
    for at, (what, _, unit) in sorted(enumerate(meanings), key=lambda pair: pair[1][1]):
        if what and what not in columns.index:
            columns.index[what], columns.units[what] = at, unit
        elif what in (*TIMES, "code") and columns.header.count(columns.header[at]) > 1:
            raise InputError(
                f"{sheet.origin}, row {number}: two columns are headed '{columns.header[at]}'. "
                "Rename one. Lessons go below one another, with a 'lesson' column."
            )
    unknown = {name: at for at, name in enumerate(columns.header) if name and not meanings[at][0]}
    columns.modifiers = [at for name, at in unknown.items() if name.lower().startswith("modifier")]
    if "code" not in columns.index and "category" in columns.index:
        columns.index["code"] = columns.index.pop("category")
    if "code" not in columns.index:
        _find_codes(columns, unknown, sheet.origin)
    if not columns.index.keys() & set(TIMES) and unknown:
        columns.notes.append(
            f"No column is headed start or time, so the codes are read as a list of events, "
            f"without {', '.join(map(repr, unknown))}."
        )
    return columns


def _find_codes(columns: Columns, unknown: dict[str, int], origin: str) -> None:
    """With no column of codes, each column that we do not know is a tier, as ELAN exports them."""
    tiers = {name: at for name, at in unknown.items() if not re.match(r".* - (PAL|NTSC|hh)", name)}
    if len(tiers) == 1 and "tier" in columns.index:
        (columns.index["code"],) = tiers.values()
    elif tiers:
        columns.tiers = tiers
    elif "actor" in columns.index:
        columns.index["code"] = columns.index["actor"]
    else:
        raise InputError(
            f"{origin}, row {columns.header_row}: no column of codes. Head one 'code'."
        )


def guess_columns(sheet: Sheet) -> Columns | None:
    """The columns of a table with no header: an ELAN export, start-end-code, or codes alone."""
    widths = [len(cells) for _, cells in sheet.head]
    if not widths:
        return None
    width = Counter(widths).most_common(1)[0][0]
    body = [row for row in sheet.head if len(row[1]) >= max(width - 1, min(width, 3))]
    cells = [[tidy(cell) for cell in [*row, ""][:width]] for _, row in body]
    table = list(zip(*cells, strict=True))
    spellings = [_spelling(column) for column in table]
    if max(widths) == 1:
        if any(
            re.search(r"[,;|]|\d:\d| \S+ \S+ \S+ \S|^[\d.]+ [\d.]+ ", code) for code in table[0]
        ):
            return None
        note = f"There is no header, so every row is read as a code, from '{table[0][0]}' on."
        return Columns({"code": 0}, notes=[note])
    above = body[0][0] - 1
    if width == 3 and all(spellings[:2]):
        note = "There is no header, so the columns are read as start, end and code."
        return Columns({"start": 0, "end": 1, "code": 2}, above, notes=[note])
    if width < 4 or sheet.delimiter != "\t" or spellings[0] in ("clock", "seconds"):
        return None
    # ELAN: tier, perhaps participant, then begin, end and duration in each spelling, then value.
    by_tier = len(set(zip(*table[:2], strict=True))) == len(set(table[0])) < len(cells)
    first = 2 if by_tier or not spellings[1] else 1
    code = next((at for at in range(first, width) if not spellings[at]), width - 1)
    usable = [at for at in range(first, code) if spellings[at] != "frames"]
    same = [at for at in usable if spellings[at] == spellings[usable[0]]]
    if len(same) < 2:
        return None
    index = {"tier": 0, "start": same[0], "end": same[1], "code": code}
    unit = 1 if spellings[same[0]] == "whole" else SECOND
    note = "There is no header, so the file is read as ELAN's export, in milliseconds."
    return Columns(
        index | ({"actor": 1} if first == 2 else {}),
        above,
        units={"start": unit, "end": unit},
        notes=[note] if unit == 1 else [],
    )


def _spelling(column: tuple[str, ...]) -> str:
    """How a column spells its times, or nothing if it holds something else."""
    if all(re.fullmatch(r"\d+(:\d+){3}", cell) for cell in column):
        return "frames"
    if any(parse_time(cell) is None for cell in column):
        return ""
    if any(":" in cell for cell in column):
        return "clock"
    return "whole" if all(cell.isdigit() for cell in column) else "seconds"
