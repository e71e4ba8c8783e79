"""Nodes, wiring, ports and subgraphs."""

import random
from collections import Counter

import onnx
import pytest
from diffs import parse


def main(body):
    return f"g (bool c, float[N,4] a, float[N,4] b) => (float[N,4] y) {{ {body} }}"


def choice(then, out="y", inner="t"):
    return f"""{out} = If(c) <then_branch = yes () => (float[N,4] {inner}) {{ {then} }},
        else_branch = no () => (float[N,4] not_{out}) {{ not_{out} = Abs(a) }}>"""


NODE_EDITS = [
    ("p = Neg(a) {} = Add(p, b)", "Neg(a)", "Exp(a)", "replaced_node Exp"),
    ("{} = Elu<alpha=2.0>(a)", "Elu<alpha=2.0>(a)", "PRelu(a, b)", "replaced_node PRelu"),
    ("{} = Gelu(a)", "Gelu", "com.microsoft.Gelu", "replaced_node Gelu"),
    (
        "{} = Div(a, b)",
        "(a, b)",
        "(b, a)",
        "changed_connectivity Div input 0: a -> b input 1: b -> a",
    ),
    ("{} = Exp(a)", "Exp(a)", "Exp(b)", "changed_connectivity Exp input 0: a -> b"),
    ("{} = Dropout(a)", " = Dropout", ", m = Dropout", "changed_outputs Dropout outputs: 1 -> 2"),
    (
        "p = Neg(a) {} = Cast<to=1>(p)",
        "p = Neg(a)",
        "q = Neg(a) p = Cast<to=7>(q)",
        "added_node Cast",
    ),
    (
        "q = Neg(a) p = Exp(q) {} = Mul(p, p)",
        "q = Neg(a) p = Exp(q)",
        "p = Neg(a)",
        "removed_node Exp",
    ),
]


@pytest.mark.parametrize("depth", [0, 1, 2])
@pytest.mark.parametrize(("body", "old", "new", "record"), NODE_EDITS)
def test_an_edit_is_one_record_at_any_depth(edited, depth, body, old, new, record):
    text = [body.format("y"), choice(body.format("t")), choice(choice(body.format("u"), "t", "u"))]
    result = edited(main(text[depth]), old, new)
    assert result.records == ["then_branch/" * depth + record]
    assert result.severity == "moderate"
    assert depth == 0 or [c["kind"] for c in result.changes] == ["subgraph_structure_change"]


def test_an_inner_attribute_stays_minor(edited):
    result = edited(main(choice("t = Softmax<axis=0>(a)")), "axis=0", "axis=1")
    assert result.records == ["then_branch/changed_attrs Softmax axis: 0 -> 1"]
    assert ([c["kind"] for c in result.changes], result.severity) == (["changed_attrs"], "minor")


def test_an_owner_holds_its_own_attribute_change_beside_minor_inner_ones(edited):
    text = main("y = other.Run<n=1, body = b () => (o) { o = Softmax<axis=1>(a) }>(a)")
    result = edited(text, "=1", "=0")
    assert len(result.changes) == 1
    assert result.records == [
        "changed_attrs Run n: 1 -> 0",
        "body/changed_attrs Softmax axis: 1 -> 0",
    ]


def test_an_added_node_says_what_it_reads_and_what_reads_it(edited):
    (record,) = edited(
        main("p = Neg(a) y = Sub(b, p)"), "y = Sub(b, p)", "q = Mul(p, a) y = Sub(b, q)"
    ).leaves
    assert [(e["kind"], e.get("op") or e["name"]) for e in record["reads"]] == [
        ("node", "Neg"),
        ("input", "a"),
    ]
    assert [(e["op"], e["slot"]) for e in record["read_by"]] == [("Sub", 1)]


def test_a_removed_residual_has_no_echoes(edited):
    text = main("p = Exp(a) r = Add(p, a) s = Tanh(r) t = Neg(r) y = Mul(s, t)")
    assert edited(text, "p = Exp(a) r = Add(p, a)", "r = Exp(a)").records == ["removed_node Add"]


def test_an_output_that_gives_another_value(diff):
    ports = "g (float a) => (float y, float z)"
    result = diff(ports + "{ y = Exp(a) z = Neg(y) }", ports + "{ z = Exp(a) y = Neg(z) }")
    assert result.records == [
        "changed_connectivity y source: Exp[0] -> Neg[1]",
        "changed_connectivity z source: Neg[1] -> Exp[0]",
    ]
    assert [(c["op"], c["base"], c["head"]) for c in result.changes] == [(None, None, None)] * 2


def test_reading_another_output_of_the_same_node(edited):
    text = main("p, q = Split<num_outputs=2>(a) y = Exp(p)")
    assert edited(text, "Exp(p)", "Exp(q)").records == [
        "changed_connectivity Exp input 0: Split[0] -> Split[0] output 1"
    ]


def test_one_more_input_in_the_middle_of_a_list(edited):
    text = main(
        "one = Constant<value_float=1.0>() two = Constant<value_float=2.0>() y = Sum(a, one, two)"
    )
    assert edited(text, "Sum(a, ", "Sum(a, b, ").records == [
        "changed_connectivity Sum input 1: None -> b"
    ]


def test_a_node_that_nothing_reads_is_compared_too(edited):
    assert edited(main("y = Exp(a) idle = Neg(a)"), "Neg(a)", "Neg(b)").records == [
        "changed_connectivity Neg input 0: a -> b"
    ]


def test_an_inner_name_that_shadows_an_outer_one(edited):
    text = main("y = other.Map<body = f (e) => (o) { o = Exp(a) }>(b)")
    assert edited(text, "f (e)", "f (a)").records == [
        "body/changed_connectivity Exp input 0: a -> a"
    ]


def switch(ops):
    model = parse(main("y = other.Switch(c)"))
    cases = [onnx.parser.parse_graph(f"f () => (o) {{ o = {op}(a, b) }}") for op in ops.split()]
    model.graph.node[0].attribute.append(onnx.helper.make_attribute("cases", cases))
    return model


@pytest.mark.parametrize(
    ("head", "records"),
    [
        ("Add Pow Sub Mul", ["cases[1]/added_subgraph nodes: None -> 1"]),
        ("Add Mul", ["cases[1]/removed_subgraph nodes: 1 -> None"]),
        ("Add Div Mul", ["cases[1]/replaced_node Div"]),
    ],
)
def test_a_list_of_bodies_is_aligned_by_content(diff, head, records):
    assert diff(switch("Add Sub Mul"), switch(head)).records == records


def test_the_order_of_bodies_counts(diff):
    assert diff(switch("Add Sub"), switch("Sub Add")).severity == "moderate"


def test_a_loop_that_carries_one_more_value(diff):
    text = """g (int64 n, bool c, float a, float b) => (float y) {{ y{0} = Loop(n, c, a{1}) <body =
        f (i, go, v{2}) => (on, w{3}) {{ on = Identity(go) w = Exp(v) {4} }}> }}"""
    result = diff(text.format(*[""] * 5), text.format(", z", ", b", ", p", ", q", "q = Neg(p)"))
    assert sorted(record.split(" ")[0] for record in result.records) == [
        "body/added_node",
        "body/interface_change",
        "body/interface_change",
        "changed_connectivity",
        "changed_outputs",
    ]
    assert result.severity == "moderate"


def test_a_subgraph_port_type_counts_only_where_both_sides_declare_it(edited):
    text = main("y = other.Map<body = f (float[4] e) => (o) { o = Exp(e) }>(a)")
    assert edited(text, "float[4] e", "e").records == []
    result = edited(text, "float[4] e", "float[8] e")
    assert result.records == ["body/interface_change e type: float32[4] -> float32[8]"]
    assert result.severity == "moderate"


def test_a_branch_that_changes_an_output_type_is_major_despite_a_stale_annotation(edited):
    text = main(choice("t = Cast<to=1>(b)").replace("Abs(a)", "Cast<to=1>(a)"))
    result = edited(text, "to=1", "to=10")
    assert "interface_change y type: float32[N, 4] -> float16[N, 4]" in result.records
    assert result.severity == "major"


PORTS = "g (float[N,S] a, float[N,S] b, int64[N] k) => (float[N,S] y) { y = other.Mix(a, b, k) }"


@pytest.mark.parametrize(
    ("old", "new", "records"),
    [
        ("N", "batch", []),
        ("int64[N]", "int32[N]", ["k type: int64[N] -> int32[N]"]),
        ("float[N,S] a", "float[M,S] a", ["a type: float32[N, S] -> float32[M, S]"]),
        ("float[N,S] b", "float[N,N] b", ["b type: float32[N, S] -> float32[N, N]"]),
        ("int64[N]", "int64[?]", ["k type: int64[N] -> int64[?]"]),
        ("int64[N]", "seq(int64[N])", ["k type: int64[N] -> sequence<int64[N]>"]),
        (" k)", " keys)", ["keys name: k -> keys"]),
        ("(float[N,S] a,", "(bool extra, float[N,S] a,", ["extra type: None -> bool[]"]),
        (
            "float[N,S] a, float[N,S] b, int64[N] k",
            "int64[N] k, float[N,S] a, float[N,S] b",
            ["k position: 2 -> 0"],
        ),
    ],
)
def test_ports(edited, old, new, records):
    result = edited(PORTS, old, new)
    assert result.records == [f"interface_change {record}" for record in records]
    assert result.severity == ("major" if records else "none")


def test_ignored_port_names_pair_by_position(diff):
    base = "g (float a, float b) => (float y) { y = Sub(a, b) }"
    head = "g (float b, float a) => (float z) { z = Sub(b, a) }"
    assert diff(base, head, "--ignore", "port-names").records == []
    assert diff(base, head).severity == "major"


def test_an_initializer_that_becomes_overridable(diff):
    text = "g (float a{}) => (float y) <float k = {{2}}> {{ y = Mul(a, k) }}"
    assert diff(text.format(""), text.format(", float k")).records == [
        "interface_change k type: None -> float32[] overridable: None -> yes"
    ]
    before_ir_4 = [parse(text.format(ports), '"": 8', 3) for ports in ("", ", float k")]
    assert diff(*before_ir_4).records == []


def test_an_opset_change_names_the_ops_whose_definition_moved(diff):
    text = main("p = Softmax(a) y = Not(p)")
    result = diff(parse(text, '"": 12, "other": 1'), parse(text, '"": 13, "other": 2'))
    assert result.records == ["opset_change ai.onnx: 12 -> 13"]
    assert result.changes[0]["moved_ops"] == ["Softmax"]


@pytest.mark.parametrize(
    ("base", "head", "records"),
    [
        ("", "<axis=1>", []),
        ("<axis=1>", "", ["changed_attrs Softmax axis: 1 -> -1"]),
    ],
)
def test_each_side_has_the_defaults_of_its_own_opset(diff, base, head, records):
    sides = [
        parse(main(f"y = Softmax{attributes}(a)"), f'"": {version}')
        for attributes, version in ((base, 12), (head, 13))
    ]
    assert diff(*sides).records[1:] == records


@pytest.mark.parametrize(
    ("op", "spelled"),
    [
        ("Gemm", "alpha=1.0, transA=0"),
        ("Conv", "strides=[1,1], pads=[0,0,0,0], dilations=[1,1], group=1, kernel_shape=[3,3]"),
        ("Transpose", "perm=[1,0]"),
    ],
)
def test_a_default_spelled_out_is_no_change(edited, op, spelled):
    shape = "1,1,3,3" if op == "Conv" else "3,3"
    text = f"g (float[{shape}] a, float[{shape}] b) => (float y) {{ y = {op}(a, b) }}"
    assert edited(text, op, f"{op}<{spelled}>").records == []


def test_a_custom_op_has_no_known_defaults(edited):
    assert edited(main("y = other.Gemm(a, b)"), "Gemm", "Gemm<transA=0>").records == [
        "changed_attrs Gemm transA: None -> 0"
    ]


def layers(weights):
    """A stack of look-alike layers, named by position as exporters do."""
    tensors, nodes = [], []
    for n, weight in enumerate(weights):
        tensors.append(f"float[8] w{n} = {{{', '.join([str(weight)] * 8)}}}")
        nodes.append(f"[m{n}] m{n} = Mul(h{n}, w{n}) [t{n}] t{n} = Tanh(m{n})")
        nodes.append(f"[a{n}] h{n + 1} = Add(h{n}, t{n})")
    nodes.append(f"y = Identity(h{len(weights)})")
    return f"g (float[8] h0) => (float[8] y) <{', '.join(tensors)}> {{ {' '.join(nodes)} }}"


def test_an_inserted_layer_is_found_by_its_weights_not_by_names(diff):
    result = diff(layers(range(12)), layers([0, 1, 2, 3, 99, *range(4, 12)]))
    assert [(c["kind"], c["head"]["name"]) for c in result.changes] == [
        ("added_node", name) for name in ("m4", "t4", "a4")
    ]


def chain(ops):
    nodes = " ".join(f"v{n + 1} = {op}(v{n})" for n, op in enumerate(ops))
    return f"g (float v0) => (float y) {{ {nodes} y = Identity(v{len(ops)}) }}"


@pytest.mark.parametrize("places", [(7, 1207, 2407), (400, 1200, 2000, 2998)])
@pytest.mark.parametrize("kind", ["replaced_node", "added_node"])
def test_edits_far_apart_in_a_chain_of_one_op(diff, kind, places):
    head = ["Tanh" if n in places else "Relu" for n in range(3000)]
    base = ["Relu"] * (3000 if kind == "replaced_node" else 3000 - len(places))
    changes = diff(chain(base), chain(head), "--ignore", "results").changes
    assert [(c["kind"], c["head"]["index"]) for c in changes] == [(kind, n) for n in places]


def test_a_report_past_the_work_budget_is_complete_and_says_so(diff):
    size = 20_000

    def tangle(seed):
        rng = random.Random(seed)
        reads = (
            (rng.choice(["Add", "Mul"]), n, max(0, n - rng.randrange(30))) for n in range(size)
        )
        nodes = " ".join(f"v{n + 1} = {op}(v{n}, v{other})" for op, n, other in reads)
        return parse(f"g (float v0) => (float v{size}) {{ {nodes} }}")

    sides = {"base": tangle(1), "head": tangle(2)}
    result = diff(*sides.values(), "--ignore", "results")
    assert "work budget" in result.warnings
    unexplained = {}
    for side, model in sides.items():
        named = [c[side] for c in result.changes if c["kind"].endswith("_node") and c[side]]
        unexplained[side] = Counter(node.op_type for node in model.graph.node)
        unexplained[side].subtract(node["op"] for node in named)
    assert unexplained["base"] == unexplained["head"]


SHAPE = "k = Constant<value_ints=[1]>() m = Constant<value_ints=[2]>() "


@pytest.mark.parametrize(
    ("base", "head", "kinds"),
    [
        ("Concat<axis=0>(k, a)", "Concat<axis=0>(m, k, a)", ["changed_connectivity"]),
        ("Gemm(a, b)", "Gemm<transA=1>(b, a)", ["changed_connectivity", "changed_attrs"]),
        ("Add(a, b)", "Sub(b, a)", ["replaced_node"]),
        ("Add(a, b)", "Where(c, a, b)", ["replaced_node"]),
        ("Relu(a)", "Tanh(b)", ["replaced_node"]),
    ],
)
def test_a_node_whose_operands_moved_keeps_its_place(diff, base, head, kinds):
    result = diff(*(main(f"{SHAPE} p = {node} y = Neg(p)") for node in (base, head)))
    assert [change["kind"] for change in result.changes] == kinds


def test_two_slices_of_one_weight_that_change_places(edited):
    bounds = " ".join(f"k{n} = Constant<value_ints=[{n}]>()" for n in range(4))
    weight = "w = Constant<value_floats=[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]>()"
    slices = "p = Slice(w, k0, k1) q = Slice(w, k2, k3) r = Slice(w, k1, k2)"
    text = main(f"{bounds} {weight} {slices} y = Concat<axis=0>(p, q, r)")
    (record,) = edited(text, "(p, q, r)", "(q, p, r)").changes
    assert (record["kind"], record["op"]) == ("changed_connectivity", "Concat")


def test_an_output_put_first_in_a_branch_has_no_echo_on_the_readers_of_the_others(diff):
    text = """{0} p = If(c) <then_branch = yes () => ({1} t) {{ t = Exp(a) u = Sin(a) }},
        else_branch = no () => ({2} e) {{ e = Abs(a) f = Cos(a) }}> y = Mul(p, p)"""
    result = diff(main(text.format("", "", "")), main(text.format("q,", "u,", "f,")))
    kinds = [change["kind"] for change in result.leaves]
    assert kinds == ["changed_outputs", "interface_change", "interface_change"]


def test_bodies_that_differ_only_far_upstream_are_told_apart(diff):
    def cases(*values):
        model = parse(
            main("p = Neg(a) q = Neg(p) r = Neg(q) s = Neg(r) t = Neg(s) y = other.Pick(c)")
        )
        bodies = [onnx.parser.parse_graph(f"f () => (o) {{ o = Exp({v}) }}") for v in values]
        model.graph.node[-1].attribute.append(onnx.helper.make_attribute("cases", bodies))
        return model

    assert diff(cases(*"st"), cases(*"rst")).records == ["cases[0]/added_subgraph nodes: None -> 1"]


@pytest.mark.parametrize(("old", "new"), [("float[4] e", "float[?] e"), ("[N] i", "[M] i")])
def test_a_subgraph_port_keeps_to_its_sizes_and_the_main_graphs_symbols(edited, old, new):
    text = main("y = other.Map<body = f (float[4] e, float[N] i) => (o) { o = Add(e, i) }>(a)")
    assert [change["kind"] for change in edited(text, old, new).leaves] == ["interface_change"]
    assert edited(text, "[N", "[M").records == []


def test_a_stale_sequence_output(edited):
    text = "g (float a) => (seq(float) y) { p = Cast<to=1>(a) y = SequenceConstruct(p) }"
    assert edited(text, "to=1", "to=10").severity == "major"


def test_a_moved_port_is_major_even_when_names_are_ignored(edited):
    text = "g (float a, float b) => (float y) { y = Sub(a, b) }"
    result = edited(text, "float a, float b", "float b, float a", "--ignore", "port-names")
    assert (len(result.records), result.severity) == (1, "major")


def test_a_huge_name_does_not_multiply(diff):
    first = f"[{'n' * 100_000}] y = Exp(a) "
    result = diff(main(first), main(first + "p = Neg(y)"))
    assert len(result.changes[0]["reads"][0]["name"].encode()) <= 1024
