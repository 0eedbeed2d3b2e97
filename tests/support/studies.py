"""Made-up test sets and records in the paper's formats."""

import json
import random

CATEGORIES = {"shoot_1": "attack", "collect_2": "pickup", "open_door": "open_door", "exit": "exit"}
KEYS = [*CATEGORIES, "collect_3", "wait"]


def make_items(count, games):
    return [
        {
            "state": f"State {i}.",
            "question": {
                "type": "choice",
                "instructions": "Finish the level.",
                "criteria": {key: f"Do {key}. " for key in KEYS},
            },
            "label": KEYS[i % 4],
            "kind": "command",
            "category": CATEGORIES[KEYS[i % 4]],
            "source_run": f"game-{i // 4 % games}",
            "source_tick": i,
            "synthetic": False,
        }
        for i in range(count)
    ]


def make_records(items, seed, insight=None):
    """An actor's, whose confidence tells the truth to the degree `insight`; else a thinker's."""
    generator = random.Random(seed)
    records = []
    for i, item in enumerate(items):
        chance = 0.85 if insight is None else generator.random()
        wrong = generator.choice([key for key in KEYS if key != item["label"]])
        choice = item["label"] if generator.random() < chance else wrong
        record = {"i": i, "kind": item["kind"], "label": item["label"], "choice": choice}
        if insight is not None:
            record["conf"] = round(insight * chance + (1 - insight) * generator.random(), 4)
        records.append({**record, "right": choice == item["label"]})
    return records


def write_lines(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def write_study(folder, items, actors):
    """`actors` gives each one's insight."""
    (folder / "test_set").mkdir(parents=True)
    (folder / "test_set/test.json").write_text(json.dumps(items, indent=1))
    shuffled = json.loads(json.dumps(items))
    for i, item in enumerate(shuffled):
        options = random.Random(i).sample(KEYS, len(KEYS))
        item["question"]["criteria"] = {key: item["question"]["criteria"][key] for key in options}
    (folder / "test_set/test_shuffled_options.json").write_text(json.dumps(shuffled, indent=1))
    for name, insight in actors.items():
        for order in ("fixed_order", "shuffled_options"):
            records = make_records(items, name + order, insight)
            write_lines(folder / "actors" / order / f"{name}.jsonl", records)
    write_lines(folder / "thinkers/sage.jsonl", make_records(items, "sage"))
    return folder
