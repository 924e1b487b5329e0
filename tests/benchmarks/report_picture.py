"""Draw docs/images/report.png: the top of the report of a simulated damped oscillation. It needs Chromium.

python tests/benchmarks/report_picture.py
"""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from evoframe import Dataset, report, run

PICTURE = Path(__file__).parents[2] / "docs" / "images" / "report.png"

if __name__ == "__main__":
    rng = np.random.default_rng(1)
    t = np.sort(rng.uniform(0, 10, 120))
    x = 2.6 * np.cos(2.1 * t) * np.exp(-0.28 * t) + rng.normal(0, 0.12, len(t))
    x[[30, 77]] += 1.2
    data = Dataset.of(t, x, names=["t [s]"], target_name="x [cm]", row_numbers=np.arange(len(t)) + 2)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        report.write_report(path := Path(folder, "report.html"), run("default", data, seed=0), data)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1000, "height": 800}, device_scale_factor=1.25)
        page.goto(path.as_uri())
        height = page.locator(".constants:visible").evaluate(
            "table => table.getBoundingClientRect().bottom + 16"
        )
        page.screenshot(path=PICTURE, full_page=True, clip={"x": 0, "y": 0, "width": 1000, "height": height})
