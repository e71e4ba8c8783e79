"""Random nested graphs for the property tests: how to make, write, disguise and edit them."""

import copy
import itertools
from dataclasses import dataclass, field

HEADER = '<ir_version: 10, opset_import: ["": 21, "test": 1]>\n'


@dataclass
class Node:
    name: str  # of its first output too
    op: str
    inputs: list
    level: int = 0  # its one attribute
    outputs: int = 1
    bodies: dict = field(default_factory=dict)


@dataclass
class Graph:
    inputs: list
    nodes: list
    outputs: list


def walk(graph, outer=()):
    """Each graph, with the outer values that it may read."""
    visible = [*outer, *graph.inputs]
    yield graph, list(outer)
    for node in graph.nodes:
        for body in node.bodies.values():
            yield from walk(body, visible)
        visible = [*visible, node.name]


def generate(rng, ops, size=25):
    """`ops` gives each node's op. Few ops make many twins, and some nodes feed nothing."""
    names = (f"v{number}" for number in itertools.count())

    def make(outer, inputs, count, depth):
        graph = Graph(inputs, [], [])
        visible = [*outer, *inputs]
        for _ in range(count):
            pool = visible[-4:] if rng.random() < 0.8 else visible
            node = Node(next(names), ops(), rng.choices(pool, k=rng.choice([1, 1, 2])))
            node.level = rng.randrange(2)
            if depth < 3 and rng.random() < 0.15:
                for name in rng.sample(["first", "second"], rng.randint(1, 2)):
                    node.bodies[name] = make(visible, [next(names)], rng.randint(1, 5), depth + 1)
            graph.nodes.append(node)
            visible.append(node.name)
        graph.nodes.append(Node(next(names) if depth else "y", "Last", visible[-2:]))
        graph.outputs = [graph.nodes[-1].name]
        return graph

    return make([], ["x", "z"], size, 0)


def to_text(graph):
    def write(graph, port):
        lines = []
        for node in graph.nodes:
            attributes = [f"{name} = {write(body, '')}" for name, body in node.bodies.items()]
            outputs = [node.name] + [f"{node.name}_{slot}" for slot in range(1, node.outputs)]
            lines.append(
                f"[{node.name}] {', '.join(outputs)} = test.{node.op} "
                f"<{', '.join([f'level = {node.level}', *attributes])}> ({', '.join(node.inputs)})"
            )
        inputs, outputs = (", ".join(port + n for n in ns) for ns in (graph.inputs, graph.outputs))
        return f"g ({inputs}) => ({outputs}) {{\n" + "\n".join(lines) + "\n}"

    return HEADER + write(graph, "float[2] ")


def disguise(graph, rng):
    """Other inner names, and the nodes and attributes in any order."""
    graph = copy.deepcopy(graph)
    graphs = [inner for inner, _ in walk(graph)]
    inner = [name for g in graphs for name in [*g.inputs, *(node.name for node in g.nodes)]]
    inner = [name for name in inner if name not in ("x", "y", "z")]
    names = dict(zip(inner, rng.sample(inner, len(inner)), strict=True))
    for g in graphs:
        for values in (g.inputs, g.outputs, *(node.inputs for node in g.nodes)):
            values[:] = [names.get(name, name) for name in values]
        for node in g.nodes:
            node.name = names.get(node.name, node.name)
            node.bodies = dict(rng.sample(list(node.bodies.items()), len(node.bodies)))
        rng.shuffle(g.nodes)
    return graph


def structure(graph, outer=None, depth=0):
    """Differs between graphs that are not the same up to names and order."""
    known = (outer or {}) | {name: (depth, slot) for slot, name in enumerate(graph.inputs)}
    for node in graph.nodes:
        bodies = sorted((name, structure(g, known, depth + 1)) for name, g in node.bodies.items())
        read = [known[name] for name in node.inputs]
        known[node.name] = hash((node.op, node.level, node.outputs, *read, *bodies))
    every = sorted(known[node.name] for node in graph.nodes)
    return hash((*every, *(known[name] for name in graph.outputs)))


def redirect(graph, old, new):
    for inner, _ in walk(graph):
        for values in (inner.outputs, *(node.inputs for node in inner.nodes)):
            values[:] = [new if name == old else name for name in values]


def edit(graph, rng, ops):
    """One random edit, in place."""
    place, outer = rng.choice(list(walk(graph)))
    index = rng.randrange(len(place.nodes))
    node = place.nodes[index]
    slot = rng.randrange(len(node.inputs))
    kind = rng.choice(["insert", "remove", "replace", "tune", "rewire", "widen"])
    if kind == "remove" and len(node.inputs) == 1 and node.op != "Last":
        del place.nodes[index]
        redirect(graph, node.name, node.inputs[0])
    elif kind == "replace" and not node.bodies and node.op != "Last":
        node.op = ops()
    elif kind == "tune":
        node.level += 2
    elif kind == "widen":
        node.outputs += 1
    elif kind == "rewire":
        node.inputs[slot] = rng.choice(
            [*outer, *place.inputs, *(n.name for n in place.nodes[:index])]
        )
    else:
        added = Node(f"new{rng.getrandbits(32)}", ops(), [node.inputs[slot]])
        place.nodes.insert(index, added)
        node.inputs[slot] = added.name
