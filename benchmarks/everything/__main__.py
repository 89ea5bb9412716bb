import argparse
import re
import sys

import benchmarks.everything
from benchmarks.everything import crawling, reading, serving
from benchmarks.everything.bench import Bench, UndoneError

ROWS = [*crawling.ROWS, *reading.ROWS, *serving.ROWS]
LEAST = 20  # articles in the input that shows what a row costs before it has any work
NOISE = 0.15  # of that cost. A small input that adds less says nothing of growth.

LEGEND = f"""
Start-up is the time for {LEAST} articles. CPU for each further article is from there to the large input. Growth is that
cost over the same cost up to the small input: 1 is in proportion to the work, and 10 would be its square. It is
left out where the small input takes too little to measure. A web row is one answer from a running server, and its
cost is by the clock."""


def measured(bench, row, size, runs):
    timings = []
    for _ in range(runs):
        timings.append(row.measure(bench, size))
        bench.tidy()
    return min(timings, key=lambda timing: timing.cpu)


def cells(bench, row, runs, scale):
    if not row.small:
        return ["", seconds(measured(bench, row, 0, max(runs, 3))), "", "", "", ""]
    sizes = LEAST, row.small * scale, row.small * scale * 10
    least, small, large = (measured(bench, row, size, runs) for size in sizes)
    early = (small.cpu - least.cpu) / (sizes[1] - LEAST)
    overall = max(large.cpu - least.cpu, 0) / (sizes[2] - LEAST)
    growth = f"{overall / early:.1f}" if small.cpu - least.cpu > NOISE * least.cpu else ""
    return [f"{sizes[1]:,}", *map(seconds, (least, small, large)), f"{overall * 1e6:,.0f} µs", growth]


def seconds(timing):
    return f"{timing.seconds:.2f} s" if timing.seconds >= 0.1 else f"{timing.seconds * 1000:.0f} ms"


def main():
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.everything", description=benchmarks.everything.__doc__
    )
    parser.add_argument(
        "only", nargs="*", help="regular expressions that choose rows, such as ^order or Python"
    )
    parser.add_argument("--list", action="store_true", help="name the rows, and time nothing")
    parser.add_argument("--runs", type=int, default=1, help="of each, of which the least CPU is shown")
    parser.add_argument("--scale", type=int, default=1, help="makes both inputs so many times as large")
    parser.add_argument("--seed", type=int, default=1, help="of the sites")
    arguments = parser.parse_args()
    chosen = re.compile("|".join(arguments.only), re.IGNORECASE).search
    if not (rows := [row for row in ROWS if chosen(f"{row.feature} {row.through}")]):
        parser.error("no row matches; see --list")
    if arguments.list:
        return print("\n".join(f"{row.feature} ({row.through})" for row in rows))
    print("| Feature | Through | Articles | Start-up | Small | 10× | CPU an article | Growth |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    failures = 0
    with Bench(arguments.seed) as bench:
        for row in rows:
            try:
                figures = cells(bench, row, arguments.runs, arguments.scale)
            except UndoneError as error:
                figures, failures = [f"FAILED: {error}", *[""] * 5], failures + 1
            print("|", " | ".join([row.feature, row.through, *figures]), "|", flush=True)
    print(LEGEND)
    return sys.exit(f"{failures} did not do their work" if failures else 0)


if __name__ == "__main__":
    main()
