"""Time the HTML report after a fit, with the imports that it needs.

python tests/benchmarks/report.py TABLE.csv
"""

import sys
import tempfile
import time
from pathlib import Path

from evoframe import read_table, run

if __name__ == "__main__":
    data = read_table(sys.argv[1]).dataset()
    result = run("ifda-tuned", data, seed=0, overrides={"stop.generations": 100})
    with tempfile.TemporaryDirectory() as folder:
        started = time.process_time()
        from evoframe.report import write_report

        write_report(page := Path(folder, "report.html"), result, data)
        seconds, kilobytes = time.process_time() - started, page.stat().st_size / 1000
    print(f"{data.rows:,} rows, {len(result.model.front)} formulas: {seconds:.2f} CPU s, {kilobytes:.0f} kB")
