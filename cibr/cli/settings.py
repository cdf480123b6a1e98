"""The `[CONFIG] [KEY=VALUE ...]` that both training commands take."""

from argparse import ArgumentParser, Namespace
from pathlib import Path


def add_training_arguments(parser: ArgumentParser, default: str) -> None:
    """Add the config, its overrides, `--out` and `--resume`."""
    parser.add_argument(
        "config", nargs="?", default=default, help=f"a path or a name (default: {default})"
    )
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="such as data.root=DIR")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: runs/CONFIG")
    parser.add_argument("--resume", action="store_true", help="carry on an interrupted run")
    parser.set_defaults(default_config=default)


def config_and_overrides(args: Namespace) -> tuple[str, list[str]]:
    """Where the config is left out, the first word is an override."""
    if "=" in args.config and not Path(args.config).is_file():
        return args.default_config, [args.config, *args.overrides]
    return args.config, args.overrides
