"""The comparisons of the DOST and CCMLN papers, on PTB-XL's fold 10.

    python -m benchmarks.noise PTB_XL_FOLDER dost ccmln baselines time ablation

Each table goes to its own folder under --out. The tables share their runs, and a run is made only once.
"""

import argparse
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.ptb_xl import RULES, YIELDING_LABEL, open_snomed
from ecgdx.commands.experiment import print_run
from ml.rules.builtin import built_in
from ml.training.experiments.grid import Experiment
from ml.training.experiments.local import Laboratory

DOST, CCMLN = "dost:zeta=0.03/0.1/0.3", "ccmln:delta=0.25/0.35/0.45"
CONTRADICTIONS = [f"contradiction:{rate}" for rate in (0.125, 0.25, 0.375, 0.5)]
MOVES = [
    *(f"symmetric:{rate}" for rate in (0.3, 0.4, 0.5)),
    *(f"pairflip:{rate}" for rate in (0.2, 0.3, 0.4)),
]
MIDDLE = ["symmetric:0.4", "pairflip:0.3"]

grid = partial(Experiment, epochs=10, yielding_label=YIELDING_LABEL, task_options={"preset": "quick"})
TABLES = {
    "dost": partial(
        grid, ["bce", "filter", DOST, "robust"], ["clean", *CONTRADICTIONS, "natural"], [0, 1, 2]
    ),
    "ccmln": partial(grid, ["bce", CCMLN, "robust"], MOVES, [0, 1, 2]),
    "baselines": partial(
        grid, ["bce", "csra", "addgcn", "apl", "cdr", "joint", "wsic", "ccmn", CCMLN, "robust"], MIDDLE
    ),
    "time": partial(
        grid, ["bce", "bce:epochs=30", "robust"], ["clean", "contradiction:0.5", "natural", *MIDDLE]
    ),
    "ablation": partial(grid, ["addgcn", CCMLN, f"{CCMLN},label_dependence=false"], MIDDLE),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("tables", nargs="+", choices=TABLES)
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "results" / "noise")
    parser.add_argument("--processes", type=int)
    arguments = parser.parse_args()
    experiments = {name: TABLES[name]() for name in arguments.tables}
    with TemporaryDirectory() as scratch:
        out, workdir = arguments.out, Path(scratch)
        data = open_snomed(arguments.folder, workdir)
        laboratory = Laboratory(*data, built_in(RULES), out / "runs", workdir, arguments.processes, print_run)
        for name, experiment in experiments.items():
            laboratory.run(experiment, out / name)
            print(f"Wrote {out / name / 'table.md'}")


if __name__ == "__main__":
    main()
