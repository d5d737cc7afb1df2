"""Runs the selected benchmarks and prints their results as Markdown tables. Start it with benches/run."""

import argparse
from pathlib import Path

import accuracy
import commands
import outliers
import quality
import releases
import speed
import terminal

PARTS = ["speed", "quality", "answers", "odd", "releases", "features", "terminal"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", help=f"the benchmarks to run: any of {', '.join(PARTS)} (default: all)")
parser.add_argument("--only", default="", help="run only the cases whose name contains this text")
parser.add_argument("--seed", type=int, default=1, help="the random seed for generated data")
parser.add_argument("--sets", type=Path, help="a directory of NAME.txt and NAME.labels files, such as Fränti's sets")
parser.add_argument(
    "--suites",
    type=Path,
    help="a directory of suites of NAME.csv.gz and NAME.truth.gz files, for `answers` (accuracy) and `odd` (outliers)",
)
parser.add_argument("--against", help="the baseline alike binary for `releases`")
arguments = parser.parse_args()
parts = arguments.parts or PARTS
if "speed" in parts:
    speed.run_benchmark(arguments.only, arguments.seed)
if "quality" in parts:
    quality.run_benchmark(arguments.sets, arguments.only, arguments.seed)
if "answers" in parts and arguments.suites:
    accuracy.run_benchmark(arguments.suites, arguments.only)
if "odd" in parts and arguments.suites:
    outliers.run_benchmark(arguments.suites.glob("tables/*.csv.gz"), arguments.seed)
if "releases" in parts and arguments.against:
    releases.run_benchmark(arguments.against, arguments.only, arguments.seed)
if "features" in parts:
    commands.run_benchmark(arguments.only, arguments.seed)
if "terminal" in parts:
    terminal.run_benchmark(arguments.seed)
