"""From a change in the live explorer to the frame that shows its answer, by the clock of headless Chromium.

    python benchmarks/features/clicks.py

Each figure is the median and the longest of ten changes. It needs Playwright, and chromium on the path.
"""

import os
import shutil
import sys
from pathlib import Path
from statistics import median

from playwright.sync_api import Page, sync_playwright
from serving import served

sys.path.append(str(Path(__file__).parents[1]))

from measure import print_table

EXAMPLES = Path(__file__).parents[2] / "examples/data"
FIGURE_8 = {"Putative father": "24", "Mother": "13", "Child": "12"}
# A frame's callbacks run just before it is painted, and a timer that they set just after.
CHANGE = """async (control, value) => {
  const painted = () => new Promise((resume) => requestAnimationFrame(() => setTimeout(resume)));
  const start = performance.now(), times = [];
  control.value = value;
  for (const kind of ["input", "change"]) control.dispatchEvent(new Event(kind, { bubbles: true }));
  for (const waiting of ["[aria-busy=true]", ".formulas.stale"]) {
    while (document.querySelector(waiting)) await new Promise((resume) => setTimeout(resume, 1));
    times.push(painted().then(() => performance.now() - start));
  }
  return Promise.all(times);
}"""


def change(page: Page, label: str, value: str) -> list[float]:
    """Milliseconds until the bars and the ratio are painted, and until the formula is."""
    page.wait_for_selector("[aria-busy=false] .formulas:not(.stale)", state="attached")
    return page.get_by_label(label, exact=True).evaluate(CHANGE, value)


def timed(page: Page, label: str, values: list[str]) -> list[str]:
    times = []
    for value in values:
        times.append(change(page, label, value))
        assert page.locator(".formulas").text_content(), f"{label} = {value} has no ratio"
    return [f"{median(each):.0f} ms; {max(each):.0f} ms" for each in zip(*times, strict=True)]


def main() -> None:
    rows, thetas = [], [f"{0.011 + 0.002 * i:.3f}" for i in range(10)]
    with sync_playwright() as driver:
        flags = ["--no-sandbox"] if os.geteuid() == 0 else []
        page = driver.chromium.launch(executable_path=shutil.which("chromium"), args=flags).new_page()
        with served(["explore", "trio/case.toml", "--locus", "vWA"], EXAMPLES) as address:
            page.goto(address)
            trio, loci = "A trio at 23 loci, theta, stepwise", page.locator(".row option")
            rows.append([trio, "a genotype", *timed(page, "PF, allele 2", list(map(str, range(15, 20))) * 2)])
            rows.append([trio, "theta", *timed(page, "theta", thetas)])
            rows.append([trio, "the locus", *timed(page, "Locus", loci.all_text_contents()[:10])])
        with served(["explore", "PaternityWithCounters"], EXAMPLES) as address:
            page.goto(address)
            for person, alleles in FIGURE_8.items():
                for number, allele in enumerate(alleles, 1):
                    change(page, f"{person}, allele {number}", allele)
            rows.append(["Fig. 8", "a genotype", *timed(page, "Child, allele 2", ["4", "2"] * 5)])
            rows.append(["Fig. 8", "theta", *timed(page, "theta", thetas)])
    print_table(["Explorer", "Change", "Bars and ratio", "Formula"], rows)


if __name__ == "__main__":
    main()
