"""The differ's promises, on seeded random nested graphs."""

import copy
import itertools
import json
import random
import re
from collections import Counter

import graphs
import pytest
from diffs import leaves

TRIALS = 150


@pytest.fixture
def diff_all(archdiff, tmp_path):
    """The records of each pair, from one run of the binary."""

    def run(pairs):
        for side, name in enumerate(("base", "head")):
            (tmp_path / name).mkdir(exist_ok=True)
            for number, pair in enumerate(pairs):
                (tmp_path / name / f"{number:03}.onnxtxt").write_text(graphs.to_text(pair[side]))
        report = json.loads(archdiff("diff", "base", "head", "--format", "json").stdout)
        assert len(report["models"]) == len(pairs)
        return [model["sub_models"][0]["changes"] for model in report["models"]]

    return run


def few_ops(rng):
    return lambda: rng.choice("ABC")


def distinct_ops(_):
    names = (f"Op{number}" for number in itertools.count())
    return lambda: next(names)


def edited_pairs(seed, vocabulary, most_edits):
    rng = random.Random(seed)
    pairs = []
    while len(pairs) < TRIALS:
        ops = vocabulary(rng)
        base = graphs.generate(rng, ops)
        head = copy.deepcopy(base)
        for _ in range(rng.randint(1, most_edits)):
            graphs.edit(head, rng, ops)
        if graphs.structure(head) != graphs.structure(base):
            pairs.append((base, head))
    return pairs


def test_a_disguised_copy_is_quiet(diff_all):
    rng = random.Random(1)
    originals = [graphs.generate(rng, few_ops(rng)) for _ in range(TRIALS)]
    assert diff_all([(g, graphs.disguise(g, rng)) for g in originals]) == [[]] * TRIALS


def test_any_edit_is_reported(diff_all):
    rng = random.Random(2)
    pairs = [(base, graphs.disguise(head, rng)) for base, head in edited_pairs(2, few_ops, 3)]
    assert all(diff_all(pairs))


def test_one_edit_is_one_record_and_swapping_the_sides_mirrors_it(diff_all):
    rng = random.Random(3)
    pairs = [(base, graphs.disguise(head, rng)) for base, head in edited_pairs(3, distinct_ops, 1)]
    mirror = {"added_node": "removed_node", "removed_node": "added_node"}

    def records(changes, sides, kinds):
        return Counter(
            (path, kinds.get(c["kind"], c["kind"]), *(json.dumps(c[side]) for side in sides))
            for path, c in leaves(changes)
        )

    backward = diff_all([(head, base) for base, head in pairs])
    for there, back in zip(diff_all(pairs), backward, strict=True):
        assert records(there, ("base", "head"), {}).total() == 1
        assert records(there, ("base", "head"), {}) == records(back, ("head", "base"), mirror)


class Replay:
    """Applies records to base. Of head it learns only the names of the nodes that they point at,
    and the subgraphs of added nodes, which belong to their record."""

    def __init__(self, base, head):
        self.graph = copy.deepcopy(base)
        self.head = head
        self.later = []

    def run(self, changes):
        self.apply(changes, self.graph, [self.head])
        for name, slot, value in self.later:
            self.find(name).inputs[slot] = value
        return self.graph

    def find(self, name):
        return next(n for g, _ in graphs.walk(self.graph) for n in g.nodes if n.name == name)

    def apply(self, changes, graph, scopes):
        for change in changes:
            getattr(self, change["kind"])(change, graph, scopes)

    def source(self, text, scopes):
        named = re.fullmatch(r"(\w+)\[(\d+)\]", text)
        if not named:
            return text
        nodes = (n for g in scopes for n in g.nodes[int(named[2]) :][:1])
        return next(n.name for n in nodes if n.op == named[1])

    def set_details(self, change, node, scopes):
        for detail in change.get("details", []):
            field, _, slot = detail["field"].partition(" ")
            if field == "input":
                self.later.append((node.name, int(slot), self.source(detail["head"], scopes)))
            elif field in ("level", "outputs"):
                setattr(node, field, int(detail["head"]))

    def added_node(self, change, graph, scopes):
        ref = change["head"]
        node = graphs.Node(ref["name"], ref["op"], [end["name"] for end in change["reads"]])
        whole = scopes[-1].nodes[ref["index"]]
        node.bodies, node.outputs = whole.bodies, whole.outputs
        self.set_details(change, node, scopes)
        graph.nodes.append(node)
        self.later += [
            (end["name"], end.get("slot", 0), node.name) for end in change.get("read_by", [])
        ]

    def removed_node(self, change, graph, _):
        node = self.find(change["base"]["name"])
        graph.nodes.remove(node)
        graphs.redirect(self.graph, node.name, node.inputs[0])

    def replaced_node(self, change, _, scopes):
        node = self.find(change["base"]["name"])
        graphs.redirect(self.graph, node.name, change["head"]["name"])
        node.name, node.op = change["head"]["name"], change["head"]["op"]
        self.set_details(change, node, scopes)

    def changed_attrs(self, change, graph, scopes):
        node = self.find(change["base"]["name"])
        self.set_details(change, node, scopes)
        for inner in change.get("changes", []):
            if name := inner.get("subgraph"):
                body = scopes[-1].nodes[change["head"]["index"]].bodies[name]
                self.apply([inner], node.bodies[name], [*scopes, body])
            else:
                self.apply([inner], graph, scopes)

    changed_connectivity = changed_outputs = subgraph_structure_change = changed_attrs


def test_replaying_the_records_on_base_gives_head(diff_all):
    def content(graph):
        return {
            node.name: (
                node.op,
                node.inputs,
                node.level,
                node.outputs,
                sorted(node.bodies),
                g.inputs,
            )
            for g, _ in graphs.walk(graph)
            for node in g.nodes
        }

    pairs = edited_pairs(4, distinct_ops, 3)
    for (base, head), changes in zip(pairs, diff_all(pairs), strict=True):
        assert content(Replay(base, head).run(changes)) == content(head)
