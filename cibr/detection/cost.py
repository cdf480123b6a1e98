"""What a detector costs to run: parameters, operations, time and memory."""

import statistics
import timeit
from typing import Any
from weakref import WeakSet

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.flop_counter import FlopCounterMode

from cibr.detection.data.scaling import canvas_size, scaled_size
from cibr.detection.trained import TrainedDetector

REPEATS = 15


def measure_cost(detector: TrainedDetector, picture: np.ndarray) -> dict[str, Any]:
    """The cost of one picture. The latency includes scaling and non-maximum suppression."""
    size = picture.shape[1], picture.shape[0]
    width, height = canvas_size(scaled_size(size, detector.config.data.image_size))
    runtime, network = detector.runtime, detector.deployed
    canvas = torch.zeros(1, height, width, 3, dtype=torch.uint8, device=runtime.device)
    # The counter does not see inside the processor's fused attention.
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        network(canvas)
    with _PeakMemory() as peak:
        network(canvas)
    weights = sum(tensor.nbytes for tensor in network.state_dict().values())
    seconds = timeit.repeat(lambda: detector([picture]), repeat=REPEATS, number=1)
    return {
        "input": [width, height],
        "device": str(runtime.device),
        "engine": "onnxruntime" if detector.exported else "torch",
        "dtype": str(runtime.dtype).removeprefix("torch."),
        "threads": torch.get_num_threads(),
        "parameters": sum(p.numel() for p in detector.network.parameters()),
        "merged_parameters": sum(p.numel() for p in network.parameters()),
        "gflops": counter.get_total_flops() / 1e9,
        "latency_ms": 1000 * statistics.median(seconds),
        "memory_mb": (weights + peak.bytes) / 2**20,
    }


class _PeakMemory(TorchDispatchMode):
    """Counts the most bytes that the tensors made under it hold at one time, on any device."""

    def __init__(self) -> None:
        super().__init__()
        self.alive: WeakSet[torch.UntypedStorage] = WeakSet()
        self.bytes = 0

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        made = result if isinstance(result, tuple | list) else [result]
        self.alive.update(t.untyped_storage() for t in made if isinstance(t, torch.Tensor))
        self.bytes = max(self.bytes, sum(storage.nbytes() for storage in self.alive))
        return result
