from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Event

import httpx
import pytest

from support.hosts import COMMAND, REQUEST, failure, metric
from support.waiting import eventually
from system_switch.questions import boolean, score

ASKED = {"state": {"health": 40}, "questions": {"go": {"type": "choice", "criteria": ["a", "b"]}}}


def post(service, **options):
    return httpx.post(f"{service.server.url}/v1/systemone", trust_env=False, **options)


def test_series_start_at_zero_and_count_answers_cuts_and_faults(hosts):
    server = hosts.server(max_chars=5000)
    service = hosts.service("actor", server.url)
    names = ("latency_seconds_count", "confidence_sum", "cuts_total", "faults_total")
    assert [metric(service, f"switch_actor_{name}") for name in names] == [0] * 4
    service.client.answer(replace(REQUEST, state="A line.\n" * 700), 30)
    server.script.append((200, b""))
    failure(service.client.answer, REQUEST, 30)
    assert [metric(service, f"switch_actor_{name}") for name in names] == [1, 0.6, 1, 1]
    assert metric(service, "switch_actor_faults_total", cause="malformed") == 1


def test_the_models_in_metrics_are_bounded(hosts):
    service = hosts.service("actor", "random")
    for number in range(40):
        list(service.remote.swap(f"always:{number}"))
        service.client.answer(REQUEST, 30)
    assert metric(service, "switch_actor_latency_seconds_count", model="other") == 9


def test_health_metrics_and_other_steps_answer_while_a_call_hangs(hosts):
    server, released = hosts.server(), Event()
    service = hosts.service("actor", server.url)
    server.script.append(lambda: (released.wait(60), (200, b""))[1])
    with ThreadPoolExecutor(1) as pool:
        hanging = pool.submit(service.client.answer, REQUEST, 60)
        eventually(lambda: not server.script)
        assert metric(service, "switch_healthy") == 1
        assert service.client.answer(REQUEST, 30).model == service.client.ready()
        assert not hanging.done()
        released.set()


def test_it_is_itself_a_system_one_server(hosts):
    service = hosts.service("actor", hosts.server().url, token="secret")
    questions = (COMMAND, score("s", "How bad?", ["safe", "tense"]), boolean("b", "Stuck?", "yes"))
    request = replace(REQUEST, questions=questions)
    relayed = hosts.actor(service.server.url, model_key="secret").answer(request, 30)
    assert relayed.answers == service.client.answer(request, 30).answers
    assert relayed.model.name == "fake"
    assert post(service, json=ASKED).status_code == 401


def test_a_plain_request_gets_every_options_probability(hosts):
    reply = post(hosts.service("actor", "always:b"), json=ASKED).json()
    answer = {"type": "choice", "choice": "b", "probabilities": {"a": 0, "b": 1}, "confidence": 1}
    assert (reply["model"], reply["answers"]) == ("always:b", {"go": answer})


@pytest.mark.parametrize(
    ("actor", "body", "words"),
    [
        ("random", {"content": b'{"state":'}, "not a System One request"),
        ("random", {"json": ASKED | {"state": None}}, "$.state"),
        ("random", {"json": ASKED | {"questions": {}}}, "1 to 64 questions"),
        ("random", {"json": ASKED | {"questions": {"q": {"type": "rank"}}}}, "'rank'"),
        ("random", {"json": ASKED | {"questions": {"q": {"type": "score"}}}}, "list of levels"),
        ("random", {"json": ASKED | {"images": ["data:"]}}, "no images"),
        ("oracle", {"json": ASKED}, "oracle"),
    ],
)
def test_a_request_that_cannot_be_answered_gets_400_and_the_cause(hosts, actor, body, words):
    reply = post(hosts.service("actor", actor), **body)
    assert (reply.status_code, words in reply.json()["error"]["message"]) == (400, True)
