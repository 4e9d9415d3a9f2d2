"""Models that record what happens on the workers which run them, or that kill those."""

import os
import time
from pathlib import Path


class Traveller:
    """A model that writes down where it arrives, and can kill the first worker that calls it."""

    def __init__(self, folder, *, kills=False):
        self.folder, self.kills, self.home = Path(folder), kills, os.getpid()

    def __setstate__(self, state):
        vars(self).update(state)
        if os.getpid() != self.home:
            with (self.folder / "arrivals").open("a") as file:
                print(os.getpid(), file=file)
        self.calls = 0

    def __call__(self, texts):
        if self.kills and os.getpid() != self.home:
            self.calls += 1
            if self.calls == 2:  # midway through the worker's share
                try:
                    (self.folder / "killed").touch(exist_ok=False)
                    os._exit(1)
                except FileExistsError:
                    pass
        return [len(text) + text.count("good") for text in texts]


def stalling(texts):
    """Wait at the word "stall" for as long as the working folder has a file of that name."""
    if any("stall here" in text for text in texts):
        Path(f"stalled-{os.getpid()}").touch()
        while Path("stall").exists():
            time.sleep(0.05)
    return list(map(len, texts))


def crashing(texts):
    if any("crash" in text for text in texts):
        os._exit(1)
    return list(map(len, texts))
