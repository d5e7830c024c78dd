"""Runs builds of one program in turn, so that noise falls on all alike."""

import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_kb: float


def run_once(command: list[str], times: int) -> tuple[Cost, str]:
    """A child of Python would count Python's memory, so GNU time starts it."""
    with tempfile.NamedTemporaryFile("r") as peak:
        timed = ["/usr/bin/time", "-f", "%M", "-o", peak.name, *command]
        start = time.perf_counter()
        done = subprocess.run(timed, capture_output=True, text=True, check=False)
        if done.returncode or done.stderr:
            sys.exit(f"{command[-1]} exited with {done.returncode}:\n{done.stderr}")
        if times > 1:
            start = time.perf_counter()
            subprocess.run(
                ["xargs", "-n1", *command[:-1]], input=b"0 " * times, check=True
            )
        seconds = (time.perf_counter() - start) / times
        return Cost(seconds, int(peak.read())), done.stdout


def compare(
    commands: dict[str, list[str]], runs: int, times: int = 1
) -> dict[str, Cost]:
    """Gives each command's medians. Their outputs must agree."""
    costs: dict[str, list[Cost]] = {name: [] for name in commands}
    outputs = {}
    for _ in range(runs):
        for name, command in commands.items():
            cost, outputs[name] = run_once(command, times)
            costs[name].append(cost)
    if len(set(outputs.values())) > 1:
        sys.exit(f"the builds print different results: {outputs}")
    return {
        name: Cost(
            statistics.median(cost.seconds for cost in each),
            statistics.median(cost.peak_kb for cost in each),
        )
        for name, each in costs.items()
    }
