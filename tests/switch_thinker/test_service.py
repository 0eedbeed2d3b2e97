from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Event

from support.hosts import SCENE, SITUATION, failure, metric, thoughts
from support.model_server import events
from support.waiting import eventually
from switch_thinker.queue import Queue
from system_switch.errors import Cause

PHASES = ("queue", "prompt", "reasoning", "answer")


def phases(service, figure):
    name = f"switch_thinker_phase_seconds_{figure}"
    return [metric(service, name, model="fake", phase=phase) for phase in PHASES]


def test_a_thoughts_time_is_split_into_its_phases(hosts):
    server = hosts.server()
    service = hosts.service("thinker", server.url)
    assert phases(service, "count") == [0] * 4
    server.prompt_s, server.reasoning_tokens, server.tokens_per_s = 0.1, 100, 250
    _, reasoned = thoughts(service.client)
    eventually(lambda: phases(service, "count") == [1] * 4)
    _, prompt, reasoning, answer = seconds = phases(service, "sum")
    # The stand-in sleeps for these, in two calls; a loaded machine only moves time between them.
    assert prompt >= 0.1
    assert min(reasoning, answer) > 0
    assert sum(seconds) >= metric(service, "switch_thinker_busy_seconds_total") >= 0.8
    assert metric(service, "switch_thinker_tokens_total", phase="reasoning") == 100
    assert (
        metric(service, "switch_thinker_tokens_total", phase="answer") == 2 * reasoned.answer_tokens
    )


def test_a_cancelled_thought_is_timed_and_is_no_fault(hosts):
    server, cancelled = hosts.server(), Event()
    service = hosts.service("thinker", server.url)
    server.reasoning_tokens, server.tokens_per_s = 3000, 100
    for _ in service.client.think(SITUATION, cancelled):
        cancelled.set()
    eventually(lambda: phases(service, "count") == [1] * 4)
    assert metric(service, "switch_thinker_faults_total") == 0


def test_an_overflow_and_a_lost_thought_are_counted(hosts):
    server = hosts.server(reasoning_tokens=4001)
    service = hosts.service("thinker", server.url)
    server.script.append((200, events("nonsense")))
    thoughts(service.client)
    assert metric(service, "switch_thinker_fallbacks_total", kind="quick_lost") == 1
    server.script += [(200, events("nonsense")) for _ in range(2)]
    assert failure(thoughts, service.client).cause is Cause.MALFORMED
    assert metric(service, "switch_thinker_fallbacks_total", kind="overflow") == 1
    assert metric(service, "switch_thinker_faults_total", cause="malformed") == 1


def test_thoughts_wait_for_the_servers_slot_and_a_full_queue_is_busy(hosts):
    server, released = hosts.server(reasoning_tokens=0), Event()
    service = hosts.service("thinker", server.url, thinker_queue=1)
    server.asked.clear()
    server.script.append(lambda: (released.wait(60), (200, events('{"command": "explore"}')))[1])
    with ThreadPoolExecutor(3) as pool:
        first = pool.submit(thoughts, service.client)
        eventually(lambda: server.asked)
        later = replace(SITUATION, scene=replace(SCENE, state="Later."))
        others = [pool.submit(thoughts, service.client, later) for _ in range(2)]
        refused = eventually(lambda: next((call for call in others if call.done()), None))
        assert (refused.exception().cause, len(server.asked)) == (Cause.BUSY, 1)
        released.set()
    others.remove(refused)
    assert first.result()[0].final
    assert others[0].result()[0].final


def test_the_queue_serves_in_order_and_a_cancelled_thought_leaves_it():
    queue, served = Queue(limit=8), []
    cancelled = [Event() for _ in range(5)]

    def wait(place):
        with queue.turn(1, cancelled[place]):
            served.append(place)

    with ThreadPoolExecutor(5) as pool, queue.turn(1, Event()):
        calls = []
        for place in range(5):
            calls.append(pool.submit(wait, place))
            eventually(lambda: len(queue) == 1 + len(calls))
        cancelled[2].set()
        assert calls[2].exception().cause is Cause.CANCELLED
    assert served == [0, 1, 3, 4]


def test_none_says_nothing_through_the_service(hosts):
    assert thoughts(hosts.service("thinker", "none").client) == []
