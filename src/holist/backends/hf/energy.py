"""The energy that a request takes: from the machine's counters, or else estimated."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from holist.core.models.requests import ESTIMATED

POWERCAP = Path("/sys/class/powercap")
WATTS_PER_BUSY_CORE = 10
Reading = tuple[float | None, str]
"""Joules, and where they come from."""


def start_meter(device: str) -> Callable[[], Reading]:
    """Gives the function that stops it. Counters take in all else that the device is doing."""
    if device.startswith("cuda"):
        return _gpu_meter(device) or (lambda: (None, ""))
    if device != "cpu":
        return lambda: (None, "")
    return _cpu_meter() or _estimate()


def _gpu_meter(device: str) -> Callable[[], Reading] | None:
    try:
        import pynvml
        import torch
    except ImportError:
        return None
    with suppress(pynvml.NVMLError):
        pynvml.nvmlInit()
        # NVML's numbers ignore CUDA_VISIBLE_DEVICES.
        gpu = pynvml.nvmlDeviceGetHandleByUUID(
            f"GPU-{torch.cuda.get_device_properties(device).uuid}"
        )
        before = pynvml.nvmlDeviceGetTotalEnergyConsumption(gpu)

        def stop() -> Reading:
            millijoules = pynvml.nvmlDeviceGetTotalEnergyConsumption(gpu) - before
            return millijoules / 1e3, "the GPU's counter"

        return stop
    return None


def _cpu_meter() -> Callable[[], Reading] | None:
    def read(zone: Path, name: str = "energy_uj") -> int:
        return int((zone / name).read_text())

    try:
        # The other zones are parts of a package, or the whole platform again.
        zones = POWERCAP.glob("intel-rapl:*")
        before = {z: read(z) for z in zones if (z / "name").read_text().startswith("package")}
        ranges = {zone: read(zone, "max_energy_range_uj") for zone in before}
    except (OSError, ValueError):
        return None

    def stop() -> Reading:
        microjoules = sum((read(zone) - start) % ranges[zone] for zone, start in before.items())
        return microjoules / 1e6, "the processors' counters"

    return stop if before else None


def _estimate() -> Callable[[], Reading]:
    before = time.process_time()
    basis = f"{ESTIMATED} at {WATTS_PER_BUSY_CORE} W for each busy core"
    return lambda: ((time.process_time() - before) * WATTS_PER_BUSY_CORE, basis)
