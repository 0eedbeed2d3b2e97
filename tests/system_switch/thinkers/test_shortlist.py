from dataclasses import replace

from support.hosts import SCENE, SITUATION, thoughts
from system_switch.actor import Model
from system_switch.plans import Plan
from system_switch.thinker import Thought
from system_switch.thinkers.shortlist import Shortlisted

KNOWN = replace(SITUATION, scene=replace(SCENE, facts=object()))
OFFERED = [
    Thought("I look around.", Plan(("explore",)), Model("planner")),
    Thought("I arm myself.", Plan(("collect_2", "open_door"), "shotgun"), Model("planner")),
]


def test_the_model_chooses_a_whole_plan_and_the_thought_names_both(hosts):
    server = hosts.server(choose=lambda keys: keys[-1])
    thinker = Shortlisted(hosts.thinker(server.url), "planner", lambda situation: OFFERED)
    thought = thoughts(thinker, KNOWN)[-1]
    assert (thought.plan, thought.model.name) == (OFFERED[1].plan, "fake+planner")
    prompt = server.asked[0]["messages"][1]["content"][1]["text"]
    assert "- plan_2: Collect the clip. Then: Open the door. (I arm myself.)" in prompt


def test_with_no_plan_on_offer_the_model_gets_the_plain_menu(hosts):
    thinker = Shortlisted(hosts.thinker(hosts.server().url), "planner", lambda situation: [])
    assert thoughts(thinker, KNOWN)[-1].plan.commands == ("shoot_7",)
