"""The same work on a throwaway Label Studio that is already running on loopback, with open sign-up."""

import time
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import requests

from benchmarks.server.clients import QUESTIONS, any_answers, pace
from benchmarks.server.site import vignettes

CHOICE = '<Choices name="{}" toName="text" required="true"><Choice value="yes"/><Choice value="no"/></Choices>'
FORM = f'<View><Text name="text" value="$text"/>{"".join(map(CHOICE.format, QUESTIONS))}</View>'


class Annotator:
    def __init__(self, address: str, name: str) -> None:
        self.address, self.session = address, requests.Session()
        self.session.get(f"{address}/user/signup/", timeout=60)
        form = {"email": f"{name}@example.org", "password": "a scratch password"}
        self.session.post(f"{address}/user/signup/", form | {"csrfmiddlewaretoken": self.session.cookies["csrftoken"]})
        self.id = self.call("GET", "current-user/whoami")["id"]

    def call(self, method: str, path: str, body: Any = None) -> Any:
        response = self.session.request(method, f"{self.address}/api/{path}", json=body, timeout=1200)
        response.raise_for_status()
        return response.json()

    def project(self, tasks: list[dict[str, Any]]) -> tuple[int, float]:
        """A project with these tasks, and the seconds that importing them took."""
        project = self.call("POST", "projects/", {"title": "speed", "label_config": FORM, "maximum_annotations": 3})[
            "id"
        ]
        began = time.perf_counter()
        self.call("POST", f"projects/{project}/import", tasks)
        return project, time.perf_counter() - began

    def cycle(self, project: int) -> None:
        task = self.call("POST", f"dm/actions?id=next_task&project={project}", {})
        self.call("POST", f"tasks/{task['id']}/annotations?project={project}", {"result": result(), "project": project})


def result() -> list[dict[str, Any]]:
    return [
        {"type": "choices", "from_name": key, "to_name": "text", "value": {"choices": [answer]}}
        for key, answer in any_answers().items()
    ]


def measure(address: str, items: int, clinicians: int, seconds: float) -> dict[str, float]:
    if urlsplit(address).hostname != "127.0.0.1":
        raise SystemExit("Label Studio must be on 127.0.0.1: this fills it with accounts and projects.")
    annotators = [Annotator(address.rstrip("/"), f"run{time.time_ns()}") for _ in range(clinicians)]
    owner, tasks = annotators[0], [{"data": {"text": text}} for text in vignettes(items)]
    project, importing = owner.project(tasks)
    owner.cycle(project)
    alone = pace([partial(owner.cycle, project)], seconds / 2)
    together = pace([partial(one.cycle, project) for one in annotators], seconds)

    def reads() -> list[dict[str, Any]]:
        return [{"result": result(), "completed_by": one.id} for one in annotators[:3]]

    finished, _ = owner.project([task | {"annotations": reads()} for task in tasks])
    began = time.perf_counter()
    exported = owner.call("GET", f"projects/{finished}/export?exportType=JSON")
    exporting = time.perf_counter() - began
    assert sum(len(task["annotations"]) for task in exported) == 3 * items
    return {
        "alone": alone.median_ms,
        "rest": together.a_second,
        "page": together.a_second,
        "import": importing,
        "export": exporting,
    }
