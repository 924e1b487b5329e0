"""Results files, which hold one line of JSON for each problem and method."""

import json
from statistics import median


def read(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def append(path, result):
    with path.open("a") as file:
        print(json.dumps(result), file=file)


def by_method(results):
    runs = {}
    for result in results:
        runs.setdefault(result["method"], []).append(result)
    return runs


def line(result):
    mark = "yes" if result["recovered"] else "front" if result["on_front"] else "no"
    return "{mark:5} {name:28} {method:8} {seconds:5.2f} s  R2 {r2:9.6f}  size {size:3}  {formula}".format(
        mark=mark, **result
    )


def table(results):
    """In Markdown. The last column is the median ratio over the problems that both methods recovered."""
    runs = by_method(results)
    first = next(iter(runs))
    headings = ["Method", "Recovered", "On the front", "Failed", "Median test R2", "Median size"]
    headings += ["Median seconds", f"Time to a recovered answer, over {first}'s"]
    rows = [[method, *_summary(run), _slowdown(run, runs[first])] for method, run in runs.items()]
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, ["---"] * len(headings), *rows])


def _summary(run):
    def column(key):
        return [result[key] for result in run]

    return [
        f"{sum(column('recovered'))}/{len(run)}",
        str(sum(column("on_front"))),
        str(sum(column("failed"))),
        f"{median(column('r2')):.4f}",
        f"{median(column('size')):.0f}",
        f"{median(column('seconds')):.2f}",
    ]


def _slowdown(run, reference):
    own, other = ({r["name"]: r["seconds"] for r in each if r["recovered"]} for each in (run, reference))
    ratios = [own[name] / other[name] for name in own.keys() & other.keys()]
    return f"{median(ratios):.1f}x on {len(ratios)}" if ratios and run is not reference else ""
