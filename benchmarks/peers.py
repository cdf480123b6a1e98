"""The peers' own Python environment. ultralytics is AGPL, and shares no process with cibr."""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cibr.progress import notice

REQUIREMENTS = Path(__file__).with_name("requirements.txt")
# Nothing is fetched, and none of ultralytics, ONNX Runtime and OpenVINO reports its use.
_OFFLINE = {
    "YOLO_OFFLINE": "true",
    "YOLO_AUTOINSTALL": "false",
    "ORT_DISABLE_TELEMETRY": "1",
    "CI": "true",
}


@dataclass(frozen=True)
class Peers:
    """A virtual environment, made on first use, whose programs get `threads` threads."""

    folder: Path
    threads: int

    def call(self, module: str, function: str, **arguments: Any) -> Any:
        """Call a function of `benchmarks.workers.MODULE` there, with JSON in and out."""
        python = self._python()
        with tempfile.TemporaryDirectory() as home:
            result, consent = Path(home, "result.json"), Path(home, "intel", "openvino_telemetry")
            consent.parent.mkdir()
            consent.write_text("0")
            environment = os.environ | _OFFLINE
            environment |= dict.fromkeys(["HOME", "LOCALAPPDATA", "YOLO_CONFIG_DIR"], home)
            environment["PYTHONPATH"] = str(Path(__file__).parents[1])
            environment["OMP_NUM_THREADS"] = str(self.threads)
            finished = subprocess.run(
                [python, "-m", "benchmarks.workers", module, function, result],
                input=json.dumps(arguments, default=str).encode(),
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env=environment,
                cwd=home,
            )
            if finished.returncode:
                output = finished.stdout.decode(errors="replace")[-3000:]
                raise RuntimeError(f"{module}.{function} failed in {self.folder}:\n{output}")
            return json.loads(result.read_text())

    def _python(self) -> Path:
        scripts = self.folder / ("Scripts" if os.name == "nt" else "bin")
        if not any(scripts.glob("yolo*")):
            notice(f"Installing the peers in {self.folder}")
            subprocess.run([sys.executable, "-m", "venv", self.folder], check=True)
            install = ["-m", "pip", "install", "-qr", str(REQUIREMENTS)]
            subprocess.run([scripts / "python", *install], check=True)
        return scripts / "python"
