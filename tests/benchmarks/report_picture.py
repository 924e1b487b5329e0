"""Draw docs/images/report.png: the top of the report of docs/examples/spring.csv. It needs Chromium.

python tests/benchmarks/report_picture.py
"""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from evoframe import read_table, report, run

DOCS = Path(__file__).parents[2] / "docs"
PICTURE = DOCS / "images" / "report.png"

if __name__ == "__main__":
    data = read_table(DOCS / "examples" / "spring.csv").dataset()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        report.write_report(path := Path(folder, "report.html"), run("default", data, seed=0), data)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1000, "height": 800}, device_scale_factor=1.25)
        page.goto(path.as_uri())
        height = page.locator(".constants:visible").evaluate(
            "table => table.getBoundingClientRect().bottom + 16"
        )
        page.screenshot(path=PICTURE, full_page=True, clip={"x": 0, "y": 0, "width": 1000, "height": height})
