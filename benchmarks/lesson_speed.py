"""The time and memory of `cibr analyze` on a long 1080p recording.

python -m benchmarks.lesson_speed make CLIP LONG.mp4 [--minutes 45]
python -m benchmarks.lesson_speed labels DIR LABELS_DIR
python -m benchmarks.lesson_speed time LONG.mp4 --out DIR [ARGUMENTS OF cibr analyze]
"""

import csv
import resource
import subprocess
import sys
import time
from argparse import ArgumentParser
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from cibr.sequences.formats.cells import write_csv
from cibr.video import Recording

SIZE = (1920, 1080)
RATE = Fraction(30000, 1001)
FRAMES = 900
"""So many are encoded, and then repeated."""
ENCODER = {"preset": "veryfast", "g": "60", "sc_threshold": "0", "b": "8M"}


def encode_stretch(clip: Path, path: Path) -> None:
    """Encode the start of `clip` as a 1080p camera would, with the grain that scaling up lacks."""
    grain = np.random.default_rng(0).integers(7, size=(SIZE[1] + 64, SIZE[0], 1), dtype=np.uint8)
    grain = grain.repeat(3, axis=2)
    frames = Recording.open(clip).frames([float(k / RATE) for k in range(FRAMES)])
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", RATE, ENCODER)
        stream.width, stream.height = SIZE
        for number, frame in enumerate(frames):
            pixels: np.ndarray = cv2.add(
                cv2.resize(frame.pixels, SIZE), grain[37 * number % 64 :][: SIZE[1]]
            )
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(stream.encode(None))


def repeat(stretch: Path, path: Path, minutes: float) -> None:
    """Write the stretch's packets again and again, on a running clock."""
    with av.open(stretch) as first, av.open(path, "w") as container:
        stream = container.add_stream_from_template(first.streams.video[0])
        for turn in range(round(60 * minutes * RATE / FRAMES)):
            with av.open(stretch) as source:
                for packet in source.demux(video=0):
                    if packet.pts is not None and packet.dts is not None:
                        shift = round(turn * FRAMES / RATE / packet.time_base)
                        packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                        packet.stream = stream
                        container.mux(packet)


def write_labels(analysis: Path, folder: Path) -> None:
    """Made-up labels for a fifth of the recording. They follow its repeats, so can be learnt."""

    def phase(second: float) -> int:
        return int(3 * (second * RATE / FRAMES % 1))

    with (analysis / "people.csv").open(encoding="utf-8") as file:
        coded = [row for row in csv.DictReader(file) if float(row["time"]) // 30 % 5 == 2]
    names = ["none", "take notes", "discussion"]
    people = [
        [
            row["time"],
            *(row[k] for k in "xywh"),
            names[(int(row["track"]) + phase(float(row["time"]))) % 3],
        ]
        for row in coded
    ]
    seconds = sorted({float(row["time"]) for row in coded})
    sequences = [[second, second + 1, f"phase {phase(second)}"] for second in seconds]
    write_csv(folder / "people.csv", [["time", *"xywh", "behaviour"], *people])
    write_csv(folder / "sequences.csv", [["start", "end", "code"], *sequences])


def time_analysis(arguments: list[str]) -> None:
    """Run the command in a process of its own, and print what it took."""
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "cibr", "analyze", *arguments], check=True)
    seconds, used = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(
        f"{seconds / 60:.1f} minutes, {(used.ru_utime + used.ru_stime) / 60:.1f} core-minutes, "
        f"{peak / 1e9:.2f} GB at the peak"
    )


def main() -> None:
    if sys.argv[1:2] == ["time"]:
        time_analysis(sys.argv[2:])
        return
    if sys.argv[1:2] == ["labels"]:
        write_labels(*map(Path, sys.argv[2:]))
        return
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["make"])
    parser.add_argument("clip", type=Path)
    parser.add_argument("long", type=Path)
    parser.add_argument("--minutes", type=float, default=45)
    args = parser.parse_args()
    if not (stretch := args.long.with_name(f"{args.clip.stem}-1080p.mp4")).exists():
        encode_stretch(args.clip, stretch)
    repeat(stretch, args.long, args.minutes)


if __name__ == "__main__":
    main()
