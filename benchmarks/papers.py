"""Each paper's table beside ours. docs/research.md describes the methods, and how the inputs differ.

python benchmarks/papers.py [--only tiles|decoys|nucleation] [--seed 0] [PICTURE...]
"""

import argparse
from pathlib import Path

import paper_decoys
import paper_nucleation
import paper_tiles
from measure import print_table
from picture_sets import MIT_PICTURES

TABLES = {
    "tiles": {
        "Square tiles: sides whose best match is the true one": paper_tiles.match_rates,
        "Square tiles: whole methods, and what each step adds": paper_tiles.methods,
    },
    "decoys": {"Decoys: mean score of 100, as the paper's / ours": paper_decoys.methods},
    "nucleation": {
        "Nucleation: mean attempts T(N) by pieces, and the exponent (simulated)": paper_nucleation.curves,
        "Nucleation: the exponent under other parameters (simulated)": paper_nucleation.sensitivity,
    },
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", nargs="*", type=Path, default=MIT_PICTURES)
    parser.add_argument("--only", choices=TABLES)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if len(arguments.pictures) < 2 and arguments.only in (None, "decoys"):
        parser.error("decoys come from other pictures, so give at least two")
    for paper in [arguments.only] if arguments.only else TABLES:
        for title, rows in TABLES[paper].items():
            print(f"\n{title}\n")
            print_table(rows(arguments.pictures, arguments.seed))
