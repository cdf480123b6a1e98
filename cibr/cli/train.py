"""`cibr train`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "words",
        nargs="*",
        metavar="[CONFIG] KEY=VALUE",
        help="a config's name or path (default: simulated), and changes to it",
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: runs/CONFIG")
    parser.add_argument("--resume", action="store_true", help="carry on an interrupted run")


def run(args: Namespace) -> None:
    from cibr.cli.scores import print_scores
    from cibr.engine.experiment import DEFAULT
    from cibr.engine.run_folder import METRICS
    from cibr.engine.training import train
    from cibr.files import read_json

    named = args.words and ("=" not in args.words[0] or Path(args.words[0]).is_file())
    config, *overrides = args.words if named else [DEFAULT, *args.words]
    folder = train(config, overrides, args.out, args.resume).folder
    print_scores(read_json(folder / METRICS), folder)
