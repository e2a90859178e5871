"""Take the picture of a report's first screen that the README shows.

python benchmarks/picture.py REPORT.html [--out docs/report.png]
"""

import argparse
import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

WIDTH, HEIGHT, MARGIN = 1280, 800, 28
QUIET_BROWSER = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("report", type=Path)
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "docs" / "report.png")
    arguments = parser.parse_args()
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        parser.error("install Chromium, so that `chromium` is on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET_BROWSER)
        page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT}, device_scale_factor=1.5)
        page.goto(arguments.report.resolve().as_uri())
        bottom = page.evaluate("document.getElementById('overview').getBoundingClientRect().bottom")
        page.screenshot(path=arguments.out, clip={"x": 0, "y": 0, "width": WIDTH, "height": bottom + MARGIN})
    print(f"Wrote {arguments.out}")


if __name__ == "__main__":
    main()
