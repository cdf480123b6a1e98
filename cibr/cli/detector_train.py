"""`cibr detector train`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from cibr.cli.detector_eval import print_metrics

DEFAULT = "yolo11_asv"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "config", nargs="?", default=DEFAULT, help=f"a path or a name (default: {DEFAULT})"
    )
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="such as data.root=DIR")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: runs/CONFIG")
    parser.add_argument("--resume", action="store_true", help="carry on from the last epoch")


def run(args: Namespace) -> None:
    from cibr.detection.config import load_config
    from cibr.detection.training import train_detector
    from cibr.engine.run_folder import METRICS, default_folder
    from cibr.files import read_json

    if "=" in args.config and not Path(args.config).is_file():
        args.config, args.overrides = DEFAULT, [args.config, *args.overrides]
    config = load_config(args.config, args.overrides)
    out = args.out or default_folder(Path(args.config).stem, args.resume)
    train_detector(config, out, args.resume)
    print_metrics(read_json(out / METRICS))
    print(f"The run is in {out}")
