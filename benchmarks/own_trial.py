"""Times the test that three parts of a student's get before training, in a started worker."""

import os
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from common import arguments, choose_data

from imdb_lab.store.runs import RunFolder
from imdb_lab.sweep.worker import execute_in_worker, worker_environment
from imdb_lab.workflow.planning import Options, plan_sweep

CONFIG = Path(__file__).parents[1] / "configs" / "own_parts.yaml"
TARGET_SECONDS = 10


def main():
    choose_data(arguments(__doc__).parse_args())
    os.environ.update(worker_environment())
    import keras  # noqa: F401  (a worker pays for this with or without the test)

    with tempfile.TemporaryDirectory() as scratch:
        jobs = plan_sweep(CONFIG, Options(out=scratch, overrides=["seeds=1"])).jobs
        total = 0
        for job in (job for job in jobs if job.spec.code):
            folder, started = RunFolder(Path(scratch, job.run_id)), time.process_time()
            execute_in_worker(replace(job.spec, only_tries_code=True), folder)
            total += (seconds := time.process_time() - started)
            if not folder.is_done():
                sys.exit(folder.read().error)
            print(f"{job.label}: {seconds:.1f} s", *folder.read().remarks)
    print(f"{total:.1f} s of processor time; the target is under {TARGET_SECONDS} s")
    sys.exit(total >= TARGET_SECONDS)


if __name__ == "__main__":
    main()
