"""Python for a model's arithmetic, in Monty: an interpreter of its own, in a process of its own.

It reaches nothing but what its host hands it, and it is handed no folder, function or module.
"""

import threading

from studies.llm.tools import LONGEST_RESULT, Instrument, ToolFailed

SECONDS = 5
MEMORY = 64 * 2**20
PRINTED = 2**20
# The host kills a sandbox that hasn't stopped by itself this long after its time.
GRACE = 5

_at_once = threading.BoundedSemaphore(4)


def run_python(code: str) -> str:
    """What the code printed, and then the value of its last expression."""
    import pydantic_monty as monty

    limits = monty.ResourceLimits(max_feed_duration_secs=SECONDS, max_memory=MEMORY)
    policy = monty.OSPolicy(sleep="zero", random_start={"seed": 0})
    printed = monty.CollectString(PRINTED)
    with (
        _at_once,
        monty.Monty(min_processes=0, max_processes=1, request_timeout=SECONDS + GRACE) as pool,
        pool.checkout(limits=limits, os_policy=policy) as session,
    ):
        try:
            value = session.feed_run(code, print_callback=printed)
            if value is not None:  # Written out in the sandbox: a small value can have an enormous text.
                shown = f"print(repr(value)[:{LONGEST_RESULT + 1}])"
                session.feed_run(shown, inputs={"value": value}, print_callback=printed)
        except monty.MontyCrashedError as error:
            raise ToolFailed(f"{printed.output}The code was stopped: it took too much time or memory.") from error
        except (monty.MontyError, ValueError) as error:
            raise ToolFailed(printed.output + _described(error)) from error
    return printed.output.rstrip("\n") or "The code printed nothing."


def _described(error: Exception) -> str:
    return error.display() if hasattr(error, "display") else str(error)


PYTHON = Instrument(
    "python",
    "Run a short Python program, and get what it prints and the value of its last line. Nothing is kept between calls. "
    f"It can import math, datetime, re and json, has no files or network, and is stopped after {SECONDS} seconds.",
    "code",
    run_python,
)
