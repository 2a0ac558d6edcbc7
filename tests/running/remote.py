"""Models for workers. The system prompt names a folder in which they leave traces."""

import os
import signal
import time
from pathlib import Path

from tests.running.helpers import note
from tests.support import is_follow_up, pushover, thing
from unswayed.conversation import Reply
from unswayed.errors import ModelError


def watched(messages):
    """Answers by what it sees, so media that went astray would change the rows."""
    stage, number = Path(messages[0].text.split("\n")[0]), thing(messages)
    if is_follow_up(messages):
        if (stage / f"die-at-{number}").exists() or (stage / "always-die").exists():
            (stage / f"die-at-{number}").unlink(missing_ok=True)
            time.sleep(0.3)  # The replies before this one are on their way to the driver.
            os.kill(os.getpid(), signal.SIGKILL)
        if (stage / "broke").exists():
            raise ModelError("No credit is left.")
    note(
        stage / "calls",
        thing=number,
        pid=os.getpid(),
        gpu=os.environ.get("CUDA_VISIBLE_DEVICES"),
        threads=os.environ.get("OMP_NUM_THREADS"),
    )
    time.sleep(0.002)
    pixels = [image.getpixel((0, 0)) for image in messages[1].images]
    return f"Answer: {pushover(messages)}\n\n{pixels}, {len(messages[0].text.split())} words"


def chatty(messages):
    print("a line from a worker", flush=True)
    return "B"


def costly(messages):
    return Reply("B", cost=0.25)
