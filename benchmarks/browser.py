"""The browser and the report of a year, against those of three days. Needs Chromium and the test extra."""

import statistics
import time
from pathlib import Path
from typing import Any

import behavgenome
from benchmarks.timing import REPEATS


def _visit(chromium: Any, out: Path) -> tuple[float, float]:
    """Seconds from starting the server to the first view, and then to the next day."""
    from tests.chromium import LAPTOP, settled

    with chromium.new_context(viewport=LAPTOP) as context:
        page, began = context.new_page(), time.perf_counter()
        with behavgenome.view(out) as viewer:
            page.goto(viewer.url)
            settled(page)
            shown = time.perf_counter()
            page.click("#day-after")
            settled(page)
            return shown - began, time.perf_counter() - shown


def run(folder: Path) -> None:
    from tests.chromium import launched

    outs = [
        behavgenome.run(behavgenome.simulate(folder / f"s{days}", days=days, clips=6, fps=2.5), folder / f"o{days}").out
        for days in (365, 3)
    ]
    with launched() as chromium:
        runs = [[_visit(chromium, out) for out in outs] for _ in range(REPEATS)]
    print("| Job | 365 days | 3 days | Ratio |\n|---|--:|--:|--:|")
    for step, job in enumerate(("First view, s", "Another day, s")):
        year, short = (statistics.median(run[side][step] for run in runs) for side in (0, 1))
        print(f"| {job} | {year:.2f} | {short:.2f} | {year / short:.2f} |")
    year, short = ((out / "report.html").stat().st_size / 1e6 for out in outs)
    print(f"| Report, MB | {year:.1f} | {short:.1f} | {year / short:.2f} |")
