"""Runs the suites, and writes their rows as `benchmark.json`."""

import sys
from argparse import ArgumentParser
from collections.abc import Callable, Iterable
from pathlib import Path

import torch

from benchmarks import detection
from benchmarks.peers import Peers
from benchmarks.suite import Bench, Row
from cibr.errors import InputError
from cibr.files import output_folder, unused, write_json

RESULT = "benchmark.json"
SUITES: dict[str, Callable[[Bench], Iterable[Row]]] = {
    "detector-accuracy": detection.accuracy,
    "detection": detection.detection,
    "detector-training": detection.training,
}


def main() -> int:
    """Read the command line, and return the exit status."""
    parser = ArgumentParser(description="Compare cibr with its peers.")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: results/benchmark")
    parser.add_argument("--only", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument(
        "--detection-data",
        nargs="+",
        type=Path,
        default=[],
        metavar="DATASET",
        help="labelled pictures with train, val and test splits (default: simulated)",
    )
    parser.add_argument(
        "--work",
        type=Path,
        default=Path("runs/benchmark"),
        metavar="DIR",
        help="where trained models are kept and reused (default: %(default)s)",
    )
    parser.add_argument(
        "--peers",
        type=Path,
        default=Path("runs/peers"),
        metavar="DIR",
        help="the peers' environment, made if it is missing (default: %(default)s)",
    )
    args = parser.parse_args()
    peers = Peers(args.peers.absolute(), torch.get_num_threads())
    bench = Bench(peers, [str(p.absolute()) for p in args.detection_data], args.work.absolute())
    try:
        run(bench, args.only, args.out or unused(Path("results/benchmark")))
    except InputError as error:
        print(f"benchmark: {error}", file=sys.stderr)
        return 2
    return 0


def run(bench: Bench, suites: Iterable[str], out: Path) -> list[Row]:
    """Run the named suites, printing each row as it is measured."""
    rows = []
    with output_folder(out, [RESULT]), output_folder(bench.work):
        for suite in suites:
            for row in SUITES[suite](bench):
                rows.append(row | {"threads": bench.peers.threads})
                ratio = "" if row["ratio"] is None else f", {row['ratio']:.2f} times"
                figures = "{name}: {ours:.4g} against {baseline:.4g} {unit}".format(**row)
                print(figures + ratio, flush=True)
        write_json(out / RESULT, rows)
    return rows
