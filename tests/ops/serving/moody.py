"""A plugin whose inputs say how it should misbehave."""

import os
import time
from pathlib import Path

from rcc.training.tasks.pairs.task import PairsTask

_answer = PairsTask.answer_with_pairs

# A worker that starts meanwhile is not ready.
while Path("hold").exists():
    time.sleep(0.05)


def answer_with_pairs(self, model, inputs):
    for item in inputs:
        print("This must not disturb the server.")
        if "note" in item:
            with Path(item["note"]).open("a") as notes:
                print(os.getpid(), file=notes)
        if "crash" in item:
            os._exit(1)
        hoard = b"x" * item.get("bytes", 0)
        time.sleep(item.get("sleep", 0))
        del hoard
    return _answer(self, model, inputs)


PairsTask.answer_with_pairs = answer_with_pairs
