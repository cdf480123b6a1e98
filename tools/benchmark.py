"""Compare cibr with its peers, and write benchmark.json."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).parents[1]))
    from benchmarks.main import main

    sys.exit(main())
