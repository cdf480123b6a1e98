"""`python -m benchmarks.workers MODULE FUNCTION RESULT`, with the arguments on standard input."""

import json
import sys
from importlib import import_module
from pathlib import Path

module, function, result = sys.argv[1:]
work = getattr(import_module(f"benchmarks.workers.{module}"), function)
Path(result).write_text(json.dumps(work(**json.load(sys.stdin))))
