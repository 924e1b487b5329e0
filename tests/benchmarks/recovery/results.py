"""Results files, which hold one line of JSON for each problem."""

import json
from statistics import median


def read(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def append(path, result):
    with path.open("a") as file:
        print(json.dumps(result), file=file)


def line(result):
    mark = "yes" if result["recovered"] else "front" if result["on_front"] else "no"
    return "{mark:5} {name:28} {seconds:5.2f} s  R2 {r2:9.6f}  size {size:3}  {formula}".format(
        mark=mark, **result
    )


def summary(results):
    def column(key):
        return [result[key] for result in results]

    ratios = [result["size_ratio"] for result in results if result["recovered"]]
    return ", ".join(
        [
            f"recovered {len(ratios)}/{len(results)}",
            f"on front {sum(column('on_front'))}",
            f"R2>0.999 {sum(r2 > 0.999 for r2 in column('r2'))}",
            f"failed {sum(column('failed'))}",
            f"median R2 {median(column('r2')):.4f}",
            f"median size {median(column('size')):.0f}",
            *([f"median size of the recovered {median(ratios):.2f} times the truth's"] if ratios else []),
            f"median time {median(column('seconds')):.2f} s",
        ]
    )
