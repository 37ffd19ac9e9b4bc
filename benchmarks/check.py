"""Times `imdb-lab check` on a class's zips, which are copies of one made from the given results."""

import shutil
import tempfile
from pathlib import Path

from common import IMDB_LAB, arguments, choose_data, timed


def main():
    parser = arguments(__doc__)
    parser.add_argument("results", nargs="+", help="experiments' folders, such as results/heads")
    parser.add_argument("--zips", type=int, default=100)
    options = parser.parse_args()
    choose_data(options)
    with tempfile.TemporaryDirectory() as scratch:
        first = Path(scratch, "first.zip")
        timed([*IMDB_LAB, "submit", *options.results, "--to", first])
        # Nothing that `check` computes about one zip's runs is reused for the next.
        zips = [shutil.copy(first, Path(scratch, f"{n}.zip")) for n in range(options.zips)]
        timed([*IMDB_LAB, "check", first, "--to", scratch])  # reads the corpus into the cache
        seconds, out = timed([*IMDB_LAB, "check", *zips, "--to", scratch])
        size = first.stat().st_size / 1e6
    print(out.splitlines()[2])
    print(f"{len(zips)} zips of {size:.1f} MB in {seconds:.0f} s; the target is 100 in 120 s")


if __name__ == "__main__":
    main()
