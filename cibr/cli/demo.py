"""`cibr demo`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="changes to the config")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: runs/demo")


def run(args: Namespace) -> None:
    from cibr.cli.scores import print_scores
    from cibr.engine.evaluation import evaluate
    from cibr.engine.run_folder import default_folder
    from cibr.engine.training import train

    trained = train("simulated", args.overrides, args.out or default_folder("demo"))
    print_scores(*evaluate(trained, "test"))
