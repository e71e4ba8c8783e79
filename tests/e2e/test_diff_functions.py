"""Model-local functions."""

import onnx
import pytest
from diffs import function, parse


def main(body):
    return f"g (bool c, float[2] x) => (float[2] y) {{ {body} }}"


def in_a_branch(call):
    return f"""y = If(c) <then_branch = p () => (t) {{ t = {call} }},
        else_branch = q () => (e) {{ e = Abs(x) }}>"""


LEAF = function("Leaf (x) => (y) { s = Neg(x) y = Exp(s) }")


def test_a_definition_is_compared_once_and_its_calls_are_counted(edited):
    result = edited(
        main("a = local.Leaf(x) b = local.Leaf(a) y = local.Leaf(b)") + LEAF, "Exp", "Log"
    )
    assert result.records == ["Leaf/replaced_node Log"]
    assert result.changes[0]["function"]["calls"] == 3


def test_callees_come_before_callers_and_a_diamond_is_no_cycle(edited):
    text = (
        main("y = local.Top(c, x)")
        + function(
            "Top (c, x) => (y) { l = local.Left(c, x) r = local.Right(x) s = Neg(r) y = Add(l, s) }"
        )
        + function("Left (c, x) => (z) { " + in_a_branch("local.Leaf(x)") + " z = Neg(y) }")
        + function("Right (x) => (y) { s = Neg(x) y = local.Leaf(s) }")
        + LEAF
    )
    names = [change["function"]["name"] for change in edited(text, "Neg", "Sin").changes]
    assert names == ["Leaf", "Left", "Right", "Top"]


def test_domain_and_overload_tell_functions_apart(edited):
    text = (
        main("a = local.F(x) b = other.F(a) y = local.F:fast(b)")
        + function("F (x) => (y) { y = Exp(x) }")
        + function("F (x) => (y) { y = Sin(x) }", "other")
        + function("F (x) => (y) { y = Cos(x) }", extra='overload: "fast",')
    )
    assert edited(text, "Sin", "Tan").changes[0]["function"]["domain"] == "other"
    assert edited(text, "Cos", "Tan").changes[0]["function"]["overload"] == "fast"
    assert edited(text, "y = local.F:fast", "y = local.F").records == ["replaced_node F"]


def test_a_renamed_function_is_one_record(diff):
    text = main("a = local.Leaf(x) y = local.Leaf(a)") + LEAF
    renamed = text.replace("Leaf", "Twig")
    assert diff(text, renamed).records == ["function_change Twig name: local::Leaf -> local::Twig"]
    assert diff(text, renamed.replace("Exp", "Log")).records == ["Twig/replaced_node Log"]


def test_added_and_removed_functions(diff):
    plain = main("y = Relu(x)")
    assert diff(plain, plain + LEAF).records == ["added_function Leaf nodes: None -> 2"]
    assert diff(plain + LEAF, plain).records == ["removed_function Leaf nodes: 2 -> None"]


SCALED = main("y = local.F(x)") + function(
    "F <gain: float = 2.0, spare: float = 3.0> (x) => (y) { y = Elu<alpha: float = @gain>(x) }"
)


@pytest.mark.parametrize(
    ("old", "new", "records"),
    [
        ("2.0", "4.0", ["F/changed_attrs gain: 2 -> 4"]),
        ("@gain", "@spare", ["F/changed_attrs Elu alpha: @gain -> @spare"]),
        ("local.F(x)", "local.F<gain=2.0>(x)", []),
        ("local.F(x)", "local.F<gain=5.0>(x)", ["changed_attrs F gain: 2 -> 5"]),
        (
            "(x) => (y) { y = Elu<alpha: float = @gain>(x)",
            "(p) => (q) { q = Elu<alpha: float = @gain>(p)",
            [],
        ),
        ("(x) => (y) {", "(x, more) => (y) {", ["F/interface_change more type: None -> undefined"]),
    ],
)
def test_parameters_references_and_ports(edited, old, new, records):
    assert edited(SCALED, old, new).records == records


def test_calls_that_follow_a_new_parameter_are_no_echo(diff):
    base = main("a = local.F(x) y = local.F(a)") + function("F (x) => (y) { y = Exp(x) }")
    head = main("a = local.F<n=1>(x) y = local.F<n=2>(a)")
    head += function("F <n> (x) => (y) { y = Exp(x) }")
    assert diff(base, head).records == ["F/changed_attrs n: None -> no default; calls give 1, 2"]


def with_graph_defaults(**defaults):
    """Both branches of the function's If are its parameter `one`. A default is one node's text."""
    refer = "If(c) <then_branch: graph = @{0}, else_branch: graph = @{0}>"
    model = parse(
        main("y = local.F(c, x)") + function(f"F (c, x) => (y) {{ y = {refer.format('one')} }}")
    )
    for name, node in defaults.items():
        node = refer.format(node[1:]) if node.startswith("@") else node
        graph = onnx.parser.parse_graph(f"d () => (o) {{ o = {node} }}")
        model.functions[0].attribute_proto.append(onnx.helper.make_attribute(name, graph))
    return model


def test_a_graph_valued_default_is_compared_once(diff):
    sides = (with_graph_defaults(one="@two", two=f"{op}(x)") for op in ("Exp", "Log"))
    assert diff(*sides).records == ["F/two/replaced_node Log"]


def test_a_cycle_of_graph_attributes_is_refused(refusal):
    assert "one → two → one" in refusal(with_graph_defaults(one="@two", two="@one"))


def test_a_cycle_through_a_default_graph_is_refused(refusal):
    assert "cycle of function calls: F → F" in refusal(with_graph_defaults(one="local.F(c, x)"))


def test_a_cycle_through_a_branch_is_refused(refusal):
    text = (
        main("y = local.Outer(c, x)")
        + function("Outer (c, x) => (y) { " + in_a_branch("local.Inner(c, x)") + " }")
        + function("Inner (c, x) => (y) { y = local.Outer(c, x) }")
    )
    assert "Outer → Inner → Outer" in refusal(text)


@pytest.mark.parametrize(("levels", "calls"), [(64, 2), (5_000, 1)])
def test_functions_are_never_expanded(edited, levels, calls):
    body = "a = local.F{0}(x) y = local.F{0}(a)" if calls == 2 else "y = local.F{0}(x)"
    steps = "".join(function(f"F{n} (x) => (y) {{ {body.format(n + 1)} }}") for n in range(levels))
    text = main("y = local.F0(x)") + steps + function(f"F{levels} (x) => (y) {{ y = Exp(x) }}")
    assert edited(text, "Exp", "Log").records == [f"F{levels}/replaced_node Log"]


def test_a_constant_that_refers_to_a_parameter_has_no_record_of_its_own(edited):
    gain = "Constant<value_float: float = @gain>()"
    body = f"k = {gain} p = Mul(x, k) y = Add(p, k)"
    text = main("y = local.F(x)") + function(f"F <gain: float = 2.0> (x) => (y) {{ {body} }}")
    assert edited(text, "y = Add(p, k)", f"j = {gain} y = Add(p, j)").records == []
    assert edited(
        text, "y = Add(p, k)", "j = Constant<value_float=2.0>() y = Add(p, j)"
    ).records == ["F/changed_connectivity Add input 1: Constant[0] -> 2"]


def test_only_functions_that_are_called_bear_on_deployment(diff):
    branching = function("F (c, x) => (y) { " + in_a_branch("Neg(x)") + " }")
    plain, calling = main("y = Exp(x)"), main("y = local.F(c, x)")
    assert not diff(plain, plain + branching).sub_model["notes"]
    (note,) = diff(plain + branching, calling + branching).sub_model["notes"]
    assert note["summary"].startswith("First control flow")
