from dataclasses import replace

import pytest

from support.hosts import COMMAND, REQUEST, failure
from system_switch.actors.fitting import count_tokens
from system_switch.errors import Cause
from system_switch.questions import Option, choice, score

LONG_STATE = "\n".join(f"line {number:04}" for number in range(100))
CROWD = choice(
    "command",
    "What now?",
    [
        Option("wait", "Stay still.", priority=-1, pinned=True),
        *(Option(f"collect_{n}", f"Collect the clip, {n} m away.", priority=n) for n in range(40)),
    ],
)


def shown(server, question="command"):
    return list(server.asked[-1]["questions"][question]["criteria"])


def test_a_menu_is_cut_by_priority_to_the_models_tokens_and_keeps_its_order(hosts):
    server = hosts.server(weights="Laya-Q8_0.gguf")
    reply = hosts.actor(server.url).answer(replace(REQUEST, questions=(CROWD,)), 30)
    kept = shown(server)
    assert kept == ["wait", *(f"collect_{n}" for n in range(41 - len(kept), 40))]
    criteria = server.asked[-1]["questions"]["command"]["criteria"]
    tokens = sum(count_tokens(f"# {key}: {text}") for key, text in criteria.items())
    assert 192 - 25 < tokens + count_tokens("choice question: What now?") <= 192
    assert reply.cuts[0].startswith(f"command: dropped {41 - len(kept)} of 41 options (collect_0,")


@pytest.mark.parametrize(
    ("kind", "ending", "weights", "cut"),
    [
        ("llama", "", "My-Laya.gguf", True),
        ("laya", "#mine", "", True),
        ("llama", "", "other.gguf", False),
    ],
)
def test_a_laya_outside_the_catalogue_is_fitted_too(hosts, kind, ending, weights, cut):
    actor = hosts.actor(hosts.server(kind, weights=weights).url + ending)
    actor.ready()
    assert bool(actor.answer(replace(REQUEST, questions=(CROWD,)), 30).cuts) is cut


def test_what_no_cut_can_fit_is_reported(hosts):
    wordy = choice("command", "", [Option(key, "word " * 100, pinned=True) for key in "ab"])
    actor = hosts.actor(hosts.server(weights="Laya-Q8_0.gguf").url)
    cuts = actor.answer(replace(REQUEST, questions=(wordy,)), 30).cuts
    assert "command: over the model's 192 tokens" in cuts
    assert "command: a is over the model's 48 tokens" in cuts


@pytest.mark.parametrize("kind", ["llama", "laya"])
def test_a_state_that_is_refused_or_silently_cut_shrinks_by_whole_lines(hosts, kind):
    server = hosts.server(kind, max_chars=500)
    reply = hosts.actor(server.url).answer(replace(REQUEST, state=LONG_STATE), 30)
    assert [len(body["state"]) for body in server.asked] == [999, 699, 489]
    assert LONG_STATE.startswith(server.asked[-1]["state"] + "\n")
    assert shown(server) == ["shoot_7", "explore"]
    assert sum(cut.startswith("state: kept") for cut in reply.cuts) == 2


def test_three_tries_are_all_and_the_error_says_what_to_do(hosts):
    server = hosts.server(max_chars=10)
    error = failure(hosts.actor(server.url).answer, replace(REQUEST, state=LONG_STATE), 30)
    assert (error.cause, len(server.asked)) == (Cause.TOO_LONG, 3)
    assert "this prompt needs -b 2048 -ub 2048" in str(error)


def test_a_size_that_was_refused_is_not_sent_again_until_the_server_restarts(hosts):
    server = hosts.server(max_chars=700)
    actor, request = hosts.actor(server.url), replace(REQUEST, state=LONG_STATE)
    first, second = actor.answer(request, 30), actor.answer(request, 30)
    assert (first.cuts, len(server.asked)) == (second.cuts, 3)
    server.close()
    failure(actor.answer, request, 30)
    server.max_chars = 2000
    server.start()
    assert actor.answer(request, 30).cuts == ()


def test_a_caller_that_shrinks_its_own_view_is_told_at_once(hosts):
    server = hosts.server("laya", max_chars=900)
    error = failure(
        hosts.actor(server.url).answer, replace(REQUEST, state=LONG_STATE, whole=True), 30
    )
    assert (error.cause, len(server.asked)) == (Cause.TOO_LONG, 1)


def test_a_question_with_one_option_is_not_asked(hosts):
    server, only = hosts.server(), choice("weapon", "", [Option("keep", "")])
    actor = hosts.actor(server.url)
    reply = actor.answer(replace(REQUEST, questions=(COMMAND, only)), 30)
    assert list(server.asked[-1]["questions"]) == ["command"]
    assert reply.answers[1].probabilities == {"keep": 1}
    actor.answer(replace(REQUEST, questions=(only,)), 30)
    assert len(server.asked) == 1


def test_a_verbatim_request_is_neither_cut_nor_shuffled_nor_retried(hosts):
    server = hosts.server(max_chars=500)
    actor = hosts.entry("actor", server, "shuffle = true\nquestion_tokens = 50")
    request = replace(REQUEST, questions=(CROWD,), verbatim=True)
    assert actor.answer(request, 30).cuts == ()
    assert shown(server) == CROWD.keys
    assert failure(actor.answer, replace(request, state=LONG_STATE), 30).cause is Cause.TOO_LONG
    assert len(server.asked) == 2


def test_shuffling_follows_the_seed_and_leaves_a_scores_levels_alone(hosts):
    server, levels = hosts.server(), ["low", "middle", "high", "top"]
    actor = hosts.entry("actor", server, "shuffle = true")
    orders = []
    for seed in (1, 2, 3, 4, 5, 1):
        actor.answer(replace(REQUEST, questions=(COMMAND, score("s", "", levels)), seed=seed), 30)
        orders.append(tuple(shown(server)))
        assert shown(server, "s") == levels
    assert orders[0] == orders[-1]
    assert len(set(orders)) > 2
