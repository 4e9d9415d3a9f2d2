"""How long `skxai try` takes from a change of the text to its heatmap, in a real browser.

python -m benchmarks.page_speed
"""

import shutil
import subprocess
import sys
import time

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks import subjects


def seconds_on_page(model, texts):
    command = [sys.executable, "-m", "skxai", "try", model]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address, seconds = server.stdout.readline().strip(), []
            with sync_playwright() as playwright:
                page = playwright.chromium.launch(
                    executable_path=shutil.which("chromium")
                ).new_page()
                page.goto(address)
                for text in texts:
                    start = time.perf_counter()
                    page.locator("textarea").first.fill(text)
                    page.wait_for_function(
                        "() => document.querySelector('[aria-busy=false] .legend')"
                    )
                    seconds.append(time.perf_counter() - start)
            return seconds
        finally:
            server.terminate()


if __name__ == "__main__":
    subjects.review_model()
    sentences = list(subjects.sentences("test").X[:20])
    for name in (str(subjects.CACHE / "review_model.joblib"), subjects.DISTILBERT):
        times = seconds_on_page(name, sentences)
        print(name, "median, 90th percentile, slowest:", np.quantile(times, [0.5, 0.9, 1]).round(2))
