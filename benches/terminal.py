"""Measures the explorer's output volume and input latency on an 80×24 pseudo-terminal."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios
import time
from collections.abc import Callable
from pathlib import Path
from statistics import mean, median

import numpy as np
import pyte

from common import ALIKE, make_blobs, print_header, print_row, write_csv
from releases import TABLES

DOWN_KEY = "\x1b[B"
# The time allowed for the remainder of a partly received frame to arrive.
FRAME_COMPLETION_SECONDS = 0.01


class Explorer:
    """An alike process on a pseudo-terminal, with an emulator that tracks its screen."""

    def __init__(self, *arguments: str) -> None:
        self.master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", 24, 80, 0, 0))
        ssh_environment = {
            "TERM": "xterm-256color",
            "COLORTERM": "truecolor",
            "LC_ALL": "C.UTF-8",
            "SSH_CONNECTION": "bench",
        }
        self.screen = pyte.Screen(80, 24)
        self.stream = pyte.ByteStream(self.screen)
        self.start_time = time.perf_counter()
        self.process = subprocess.Popen(
            [ALIKE, *arguments], stdin=slave, stdout=slave, env=os.environ | ssh_environment, start_new_session=True
        )
        os.close(slave)

    def read_output(self, seconds: float) -> int:
        """Feed all output to the emulator for `seconds`, and return the byte count."""
        deadline, byte_count = time.perf_counter() + seconds, 0
        while select.select([self.master], [], [], max(0, deadline - time.perf_counter()))[0]:
            chunk = os.read(self.master, 1 << 16)
            self.stream.feed(chunk)
            byte_count += len(chunk)
        return byte_count

    def get_screen_text(self) -> str:
        return "\n".join("".join(line[column].data for column in range(80)) for line in self.screen.buffer.values())

    def send_keys(self, keys: str, condition: Callable[[str], object] | None = None) -> float:
        """Send `keys`, and return the seconds until the output arrived that made the screen satisfy `condition`."""
        start_time = arrival_time = time.perf_counter()
        os.write(self.master, keys.encode())
        while condition and not condition(self.get_screen_text()):
            if not select.select([self.master], [], [], 120)[0]:
                raise TimeoutError(self.get_screen_text())
            arrival_time = time.perf_counter()
            self.read_output(0)
        return arrival_time - start_time

    def get_step_number(self) -> int:
        return int(re.findall(r"step (\d+)", self.get_screen_text())[-1])

    def measure_parameter_change(self) -> tuple[float, float]:
        """Press `+`. Return the seconds until the preview or the result appears, and until the new run has ended."""

        def extract_run_status(text: str) -> object:
            return re.findall(r"of \d+ |step \d+|\d+ clusters", text)

        previous_status = extract_run_status(self.get_screen_text())
        start_time = time.perf_counter()

        def has_new_run_ended(text: str) -> object:
            return has_run_ended(text) and extract_run_status(text) != previous_status

        preview_seconds = self.send_keys("+", lambda text: "preview" in text or has_new_run_ended(text))
        # A partly received frame can show the new clusters with the previous run's "finished", so read the remainder.
        self.read_output(FRAME_COMPLETION_SECONDS)
        if has_new_run_ended(self.get_screen_text()):
            return preview_seconds, preview_seconds
        self.send_keys("", has_new_run_ended)
        return preview_seconds, time.perf_counter() - start_time

    def close(self) -> float:
        """Terminate the process and return its peak resident memory in MB."""
        peak_kibibytes = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[0]
        self.process.terminate()
        self.process.wait()
        os.close(self.master)
        return int(peak_kibibytes) * 1024 / 1e6


def make_matcher(pattern: str) -> Callable[[str], object]:
    """Return a predicate that searches the screen text for the regular expression `pattern`."""
    return re.compile(pattern).search


has_run_ended = make_matcher("converged|finished")


def measure_output_bytes() -> None:
    print_header("Activity (penguins sample)", "Bytes written")
    explorer = Explorer("sample:penguins", "-a", "som", "--epochs", "1000")
    explorer.send_keys("", make_matcher("finished"))
    explorer.read_output(0.5)
    print_row("Idle for 2 s", explorer.read_output(2))
    byte_counts = []
    for _ in range(60):
        explorer.send_keys(DOWN_KEY)
        byte_counts.append(explorer.read_output(0.05))
    print_row("One cursor key in the table", f"mean {mean(byte_counts):.0f}, maximum {max(byte_counts)}")
    explorer.send_keys(":epochs 100000\rr>> ")
    explorer.read_output(1)
    print_row("Running, per second", explorer.read_output(5) // 5)
    explorer.close()


def measure_algorithm_latency(path: str, flags: str) -> None:
    """Print the latency of start-up, a parameter change, a key during training and a step back, for these `flags`."""
    explorer = Explorer(path, *flags.split())
    first_frame_seconds = explorer.send_keys("", make_matcher("Plot"))
    explorer.send_keys("", has_run_ended)
    result_seconds, last_step = time.perf_counter() - explorer.start_time, explorer.get_step_number()
    step_back_seconds = []
    for step in (last_step // 3, 2 * last_step // 3, last_step - 1):
        explorer.send_keys(f":step {step}\r", make_matcher(rf"paused.* step {step} "))
        for offset in range(1, min(step, 6)):
            explorer.read_output(0.3)
            step_back_seconds.append(explorer.send_keys("p", make_matcher(rf"step {step - offset} ")))
    explorer.send_keys("e", has_run_ended)
    explorer.read_output(0.5)
    change_seconds = explorer.measure_parameter_change()
    key_seconds = []
    for seed in range(1, 9):
        explorer.send_keys(f":seed {seed}\r")
        explorer.read_output(0.06)
        key_seconds.append(explorer.send_keys("\t\t\t\t:", make_matcher(r"(?m)^ :")))
        explorer.send_keys("\r")
        explorer.read_output(0.1)
    explorer.send_keys("3", make_matcher("3 kohonen(?s:.*)epoch"))
    latencies = (first_frame_seconds, result_seconds, *change_seconds, median(key_seconds), max(step_back_seconds))
    cells = [f"{seconds * 1e3:.0f} ms" for seconds in latencies]
    print_row(f"`{flags or 'no flags'}`", *cells, f"{explorer.close():.0f} MB")


def measure_table_latency(name: str, path: str) -> None:
    """Print the latency of start-up, a parameter change and the cluster profile, for one table with no flags."""
    explorer = Explorer(path)
    explorer.send_keys("", has_run_ended)
    result_seconds = time.perf_counter() - explorer.start_time
    explorer.read_output(1)
    change_seconds = explorer.measure_parameter_change()
    explorer.read_output(1)
    profile_seconds = explorer.send_keys("i", make_matcher(r"rows +[\d,]+ +[\d,]+"))
    cells = [f"{seconds * 1e3:.0f} ms" for seconds in (result_seconds, *change_seconds, profile_seconds)]
    print_row(name, *cells, f"{explorer.close():.0f} MB")


def run_benchmark(seed: int) -> None:
    measure_output_bytes()
    change_columns = ["`+`: preview", "`+`: result"]
    print_header(
        "At 1M×8", "First frame", "Result", *change_columns, "Key during training", "Slowest step back", "Peak memory"
    )
    centres = np.resize(5 * make_blobs(12, 8, 12, seed), (1_000_000, 8))
    path = write_csv("data", (centres + make_blobs(1_000_000, 8, 1, seed)).round(5))
    for flags in ("", "-a kmeans -k 12", "-a som", "-a fuzzy-art"):
        measure_algorithm_latency(path, flags)
    print_header("Table (no flags)", "Result", *change_columns, "`i`: profile", "Peak memory")
    for name in (
        "20,000×384, blobs",
        "100×20,000, blobs",
        "100k×20, clustered categories",
        "1M×20, clustered categories",
    ):
        measure_table_latency(name, TABLES[name](seed))
