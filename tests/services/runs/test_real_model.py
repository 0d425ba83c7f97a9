"""A real, very small model. It proves the plumbing, and nothing clinical."""

import socket
import subprocess
import sys
from pathlib import Path

import pytest

from studies.llm.exchange import Connection, Message, Request
from studies.llm.providers import connect
from studies.models import Answer, ModelCall
from studies.services import endpoints
from tests.factories import make_item, make_study
from tests.installation import wait_until
from tests.model_runs import results, run

pytestmark = [pytest.mark.real_model, pytest.mark.django_db]

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEXTS = ["I have crushing chest pain. It began an hour ago.", "I have a paper cut. It has stopped bleeding."]
# So small a model can't follow the default prompt's format, but it can answer a plain question.
PLAIN = {
    "prompt": "{{text}}\n\nShould this patient see a doctor? Answer yes or no.",
    "max_tokens": 80,
    "temperature": 0,
}


def study_of(model, **fields):
    study = make_study(models=[{"name": "m", "endpoint": "lab", "model": MODEL, **model}], **fields)
    for number, text in enumerate(TEXTS):
        make_item(study, str(number), text=text)
    return study


def assert_real_replies(study):
    assert run(study).state == "done"
    assert len(results(study)) == len(TEXTS)
    assert {"yes", "no"} & set(results(study))
    for call in ModelCall.objects.filter(state="replied"):
        assert call.text
        assert MODEL in call.served_model
        assert call.input_tokens > 20 and call.output_tokens > 0  # noqa: PT018


def test_a_local_model_always_answers_by_scoring():
    endpoints.save_endpoint("lab", "local")
    questions = [{"key": "visit", "kind": "yes_no"}, {"key": "relevance", "kind": "sentences"}]
    assert run(study_of({"answer_by": "scoring"}, questions=questions)).state == "done"
    assert [answer.outcome for answer in Answer.objects.all()] == ["answered"] * 4
    for answer in Answer.objects.filter(question__key="visit"):
        assert sum(answer.probabilities.values()) == pytest.approx(1)
        assert answer.value == max(answer.probabilities, key=answer.probabilities.get)


def test_scoring_follows_what_the_model_knows():
    options = {"type": "string", "enum": ["Madrid", "Paris", "New Delhi"]}
    turns = (Message("user", "Name the capitals of France and of India, as JSON."),)
    request = Request(MODEL, turns, 1, "scoring", schema={"properties": {"France": options, "India": options}})
    assert connect(Connection("local")).send(request).result.text == '{"France": "Paris", "India": "New Delhi"}'


def test_a_local_model_writes_replies():
    endpoints.save_endpoint("lab", "local")
    assert_real_replies(study_of(PLAIN))


@pytest.fixture
def served(tmp_path):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [
        Path(sys.executable).with_name("transformers"),
        "serve",
        MODEL,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
    ]
    log = tmp_path / "serve.log"

    def is_listening():
        assert server.poll() is None, log.read_text()
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    with log.open("wb") as output:
        server = subprocess.Popen([*command, "--device", "cpu", "--dtype", "float32"], stdout=output, stderr=output)
    try:
        wait_until(is_listening, "transformers serve", seconds=600)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        server.kill()
        server.wait()


def test_a_model_behind_transformers_serve_is_tested_and_run(served):
    endpoint = endpoints.save_endpoint("lab", "openai", url=served, concurrency=1, timeout=600)
    honoured = {finding.feature: finding.honoured for finding in endpoints.examine(endpoint, MODEL).findings}
    print(honoured)
    assert (honoured["Accepts a temperature"], honoured["Log-probabilities"]) == (True, False)
    assert_real_replies(study_of(PLAIN))
