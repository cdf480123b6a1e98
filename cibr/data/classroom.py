"""The classroom's labels, which BNU-SVIBD and the simulated lessons share."""

BEHAVIOURS = (
    "accept",
    "reject",
    "ask questions",
    "discussion",
    "initiative talk",
    "response",
    "take notes",
    "lecture",
    "instruction",
)
"""In the order of BNU-SVIBD's codes 1 to 9."""

SEQUENCES = {
    1: "lecturing",
    2: "ordering",
    3: "question and answer",
    4: "group discussion",
    51: "student discussion",
    52: "student-teacher discussion",
    53: "teacher discussion",
}
"""By BNU-SVIBD's codes."""

FOUR_SEQUENCES = tuple(SEQUENCES[min(code, 4)] for code in SEQUENCES)
"""Each sequence's name once the three kinds of discussion count as one."""
