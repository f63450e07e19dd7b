"""python -m samples.campaign.coverage CORPUS PICTURE: where the cases lie, and where CFD failed."""

import sys
from pathlib import Path

from matplotlib.figure import Figure

from surrogate_engine.table import read_table

_STYLES = {"cases": ("converged", ".", "tab:blue"), "rejected": ("rejected", "x", "tab:red")}


def draw(corpus: Path, picture: Path) -> None:
    sets = sorted(path.parent for path in corpus.glob("*/cases.csv"))
    figure = Figure(figsize=(3.6 * len(sets), 3.3), layout="constrained")
    for axes, folder in zip(figure.subplots(1, len(sets), squeeze=False)[0], sets):
        for stem, (label, marker, colour) in _STYLES.items():
            if (table := folder / f"{stem}.csv").exists():
                rows = read_table(table, ("name",))
                mach, aoa = ([row.number(n) or 0 for row in rows] for n in ("mach", "aoa"))
                axes.plot(mach, aoa, marker, color=colour, ms=4, label=f"{len(rows)} {label}")
        axes.set(xlabel="Mach", ylabel="angle of attack", title=folder.name)
        axes.legend(loc="lower left", fontsize=8)
    figure.savefig(picture, dpi=90)


if __name__ == "__main__":
    draw(*map(Path, sys.argv[1:3]))
