"""When to try a failed call again, and when to stop trying."""

import random
from dataclasses import dataclass
from typing import Literal

from studies.llm.exchange import Fault

FIRST_WAIT = 0.5
LONGEST_WAIT = 60
STRIKES = 5
PATIENCE = 30 * 60


@dataclass
class Backoff:
    """One call's run of failures. A call that fails while others succeed is given up; an outage is waited out."""

    failures: int = 0
    strikes: int = 0
    waited: float = 0
    replies_seen: int = 0

    def after(self, fault: Fault, replies: int, others_waiting: bool) -> float | Literal["give up", "pause"]:
        """The seconds to wait, or what to do instead. `replies` counts those that the whole run has had so far."""
        if fault.kind in ("unsupported", "unsuitable"):
            self.strikes += 1
            return 0 if self.strikes <= STRIKES else "give up"
        if fault.kind in ("fatal", "rejected"):
            return "pause" if fault.kind == "fatal" else "give up"

        alone_in_failing = replies > self.replies_seen or not others_waiting
        self.replies_seen = replies
        if fault.kind == "transient" and (alone_in_failing or not replies):
            self.strikes += 1
            if self.strikes >= STRIKES:
                return "give up" if replies else "pause"

        backoff = min(FIRST_WAIT * 2 ** min(self.failures, 20), LONGEST_WAIT) * random.uniform(0.75, 1.25)
        wait = backoff if fault.retry_after is None else max(fault.retry_after, backoff / 10)
        self.failures += 1
        self.waited += wait
        return wait if self.waited <= PATIENCE else "pause"
