"""Simulated clinicians, who label through the REST routes or by the page's own requests."""

import gzip
import http.client
import json
import random
import re
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

import requests

QUESTIONS = ("manage", "visit", "resource")
IDLE_SECONDS = 100  # The server closes a connection that has been idle for 120.
CSRF_SECRET = "b" * 32  # A browser's own choice: the cookie and the header need only match.


class Refused(Exception):
    def __init__(self, status: int, body: bytes) -> None:
        super().__init__(f"{status}: {body[:300].decode(errors='replace')}")
        self.status = status


class Connection:
    """Kept alive, and lighter than `requests`, since the clients share the server's cores."""

    def __init__(self, address: str, headers: Mapping[str, str]) -> None:
        self._http = http.client.HTTPConnection(urlsplit(address).netloc, timeout=120)
        self._headers = {"Accept-Encoding": "gzip", **headers}
        self._used = 0.0
        self.seconds: list[float] = []

    def send(self, method: str, path: str, body: str = "", content_type: str = "application/json") -> bytes:
        began = time.perf_counter()
        if began - self._used > IDLE_SECONDS:
            self._http.close()
        self._used = began
        try:
            self._http.request(method, path, body.encode(), self._headers | {"Content-Type": content_type})
            response = self._http.getresponse()
            content = response.read()
        except (OSError, http.client.HTTPException):
            self._http.close()
            raise
        self.seconds.append(time.perf_counter() - began)
        if response.getheader("Content-Encoding") == "gzip":
            content = gzip.decompress(content)
        if response.status >= 300:
            raise Refused(response.status, content)
        return content


@dataclass(frozen=True)
class Account:
    address: str
    slug: str
    token: str
    session: str

    @property
    def bearer(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.token}"}

    def upload(self, path: Path, layout: str) -> None:
        """Imports a file, and waits until it is published."""
        with path.open("rb") as file:
            address = f"{self.address}/api/v1/studies/{self.slug}/imports/"
            job = requests.post(
                address, {"layout": layout}, files={"file": file}, headers=self.bearer, timeout=600
            ).json()
        for _ in range(72_000):
            if job["state"] not in ("queued", "running"):
                break
            time.sleep(0.05)
            job = requests.get(f"{self.address}/api/v1/jobs/{job['id']}/", headers=self.bearer, timeout=60).json()
        if job["state"] != "done":
            raise RuntimeError(f"The import ended as {job}")

    def start_run(self, model: str) -> None:
        Connection(self.address, self.bearer).send(
            "POST", f"/api/v1/studies/{self.slug}/runs/", json.dumps({"model": model})
        )

    def export(self, table: str) -> int:
        """Downloads a table, and returns its rows."""
        address = f"{self.address}/api/v1/studies/{self.slug}/export/{table}.csv"
        with requests.get(address, headers=self.bearer, stream=True, timeout=600) as response:
            response.raise_for_status()
            return sum(chunk.count(b"\n") for chunk in response.iter_content(2**16)) - 1


def any_answers() -> dict[str, str]:
    return {key: random.choice(("yes", "no")) for key in QUESTIONS}


class RestClinician:
    def __init__(self, account: Account) -> None:
        self.slug, self.connection = account.slug, Connection(account.address, account.bearer)

    def next(self) -> str | None:
        sheet = self.connection.send("POST", f"/api/v1/studies/{self.slug}/next/")
        return json.loads(sheet)["read"] if sheet else None

    def submit(self, read: str, answers: Mapping[str, str]) -> Any:
        return json.loads(
            self.connection.send("POST", f"/api/v1/reads/{read}/submit/", json.dumps({"answers": answers}))
        )

    def cycle(self) -> None:
        read = self.next()
        if read is None or not self.submit(read, any_answers())["counted"]:
            raise RuntimeError("The study has run out of places.")


class PageClinician:
    """On the page, a submit brings the next item with it."""

    read: str
    version: int

    def __init__(self, account: Account) -> None:
        cookies = f"sessionid={account.session}; csrftoken={CSRF_SECRET}"
        self.connection = Connection(
            account.address, {"Cookie": cookies, "X-CSRFToken": CSRF_SECRET, "HX-Request": "true"}
        )
        self._show(self.connection.send("GET", f"/studies/{account.slug}/"))

    def autosave(self) -> None:
        self.version = int(self._post("draft", version=self.version))

    def cycle(self) -> None:
        self._show(self._post("submit", stage=1))

    def _post(self, action: str, **fields: int) -> bytes:
        form = {f"answer.{key}": value for key, value in any_answers().items()} | fields
        return self.connection.send(
            "POST", f"/reads/{self.read}/{action}/", urlencode(form), "application/x-www-form-urlencoded"
        )

    def _show(self, page: bytes) -> None:
        found = re.search(r'data-read="([^"]+)".*?data-version="(\d+)"', page.decode(), re.DOTALL)
        if found is None:
            raise RuntimeError("The page shows no item.")
        self.read, self.version = found[1], int(found[2])


@dataclass(frozen=True)
class Pace:
    cycles: int
    a_second: float
    median_ms: float


def pace(cycles: Sequence[Callable[[], object]], seconds: float, most: int = 500) -> Pace:
    """Runs each clinician's cycle over and over, all at once, with no time to think."""
    began = time.perf_counter()

    def repeat(cycle: Callable[[], object]) -> list[float]:
        times: list[float] = []
        while len(times) < most and (start := time.perf_counter()) < began + seconds:
            cycle()
            times.append(time.perf_counter() - start)
        return times

    with ThreadPoolExecutor(len(cycles)) as pool:
        times = [one for some in pool.map(repeat, cycles) for one in some]
    return Pace(len(times), len(times) / (time.perf_counter() - began), 1000 * statistics.median(times))
