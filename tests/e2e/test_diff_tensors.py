"""Constants and weights, in every type and spelling."""

import numpy as np
import onnx
import pytest
from diffs import parse
from onnx import TensorProto, helper, numpy_helper

READER = "g (float[8] x) => (float[8] y) { y = other.Use(x, k) }"
IGNORE = ("--ignore", "weights")


def holding(*tensors, text=READER):
    model = parse(text)
    for tensor in tensors:
        sparse = isinstance(tensor, onnx.SparseTensorProto)
        (model.graph.sparse_initializer if sparse else model.graph.initializer).append(tensor)
    return model


def raw(values, name="k", dtype=np.float32):
    return numpy_helper.from_array(np.asarray(values, dtype), name)


def sparse(values, indices, dims):
    return helper.make_sparse_tensor(values, raw(indices, "", np.int64), dims)


NUMERIC = [
    name for name, number in TensorProto.DataType.items() if name not in ("UNDEFINED", "STRING")
]


@pytest.mark.parametrize("name", NUMERIC)
def test_every_type_reads_the_same_raw_or_typed(diff, name):
    number = TensorProto.DataType.Value(name)
    dtype = helper.tensor_dtype_to_np_dtype(number)
    values = np.ones(5001, dtype)  # enough to be streamed, and odd for the packed types
    typed = helper.make_tensor("k", number, values.shape, values)
    assert not typed.raw_data
    assert diff(holding(raw(values, dtype=dtype)), holding(typed)).records == []

    values[-1] = 2 if name == "FLOAT8E8M0" else 0
    (record,) = diff(holding(typed), holding(raw(values, dtype=dtype))).changes
    moved = record["tensor"]["movement"]
    assert (moved["elements"], moved["differing"], moved["max_abs"]) == (5001, 1, 1)


@pytest.mark.parametrize(
    ("spelling", "tensor"),
    [
        ("value_float = 1.5", raw(1.5)),
        ("value_floats = [1.5]", raw([1.5])),
        ("value_int = -3", raw(-3, dtype=np.int64)),
        ("value_ints = [-3, 4]", raw([-3, 4], dtype=np.int64)),
        ('value_string = "a"', raw("a", dtype=object)),
        ('value_strings = ["a", ""]', raw(["a", ""], dtype=object)),
        ("value = int8[2] {-1, 1}", raw([-1, 1], dtype=np.int8)),
    ],
)
def test_a_constant_node_equals_an_initializer(diff, spelling, tensor):
    node = READER.replace("{", f"{{ k = Constant<{spelling}>()")
    assert diff(node, holding(tensor)).records == []


@pytest.mark.parametrize(
    ("base", "head", "details"),
    [
        (raw(1e-6), raw(1e-5), "value: 1e-06 -> 1e-05"),
        (raw(0.0), raw(-0.0), "value: 0 -> -0"),
        (raw([2, 8], dtype=np.int64), raw([-1, 8], dtype=np.int64), "value: [2, 8] -> [-1, 8]"),
        (raw(1.0), raw([1.0]), "type: float32[] -> float32[1] value: 1 -> [1]"),
        (
            raw(["ab", "c"], dtype=object),
            raw(["a", "bc"], dtype=object),
            'value: ["ab", "c"] -> ["a", "bc"]',
        ),
        (raw(np.ones(8)), raw(np.ones(8), dtype=np.float16), "type: float32[8] -> float16[8]"),
    ],
)
def test_what_is_architecture_is_compared_even_when_weights_are_ignored(diff, base, head, details):
    assert diff(holding(base), holding(head), *IGNORE).records == [f"initializer_change {details}"]


def test_a_weight_says_how_far_it_moved(diff):
    base = np.full(100, 4.0)
    head = base.copy()
    head[:3] = [1, 4.5, np.nan]
    sides = holding(raw(base)), holding(raw(head))
    (record,) = diff(*sides).changes
    assert record["kind"] == "weights_change"
    assert record["tensor"]["movement"] == {
        "elements": 100,
        "differing": 3,
        "non_finite": 1,
        "max_abs": 3,
        "relative": pytest.approx((9.25 / (99 * 16)) ** 0.5),
    }
    assert diff(*sides, *IGNORE).records == []


def test_a_learned_operand_is_a_weight_at_any_size(edited):
    text = (
        "g (float[1,2] x) => (float[1,2] y) <float[2] s = {1, 2}> { y = LayerNormalization(x, s) }"
    )
    assert edited(text, "{1, 2}", "{1, 3}").records == ["weights_change"]
    assert edited(text, "{1, 2}", "{1, 3}", *IGNORE).records == []
    also_added = text.replace("y = Layer", "y = Add(n, s) n = Layer")
    assert len(edited(also_added, "{1, 2}", "{1, 3}", *IGNORE).records) == 1


def test_sparse_equals_dense_in_both_index_layouts(diff):
    dense = np.zeros((4, 4))
    dense[1, 2], dense[3, 0] = 5, 7
    for indices in ([6, 12], [[1, 2], [3, 0]]):
        assert (
            diff(holding(raw(dense)), holding(sparse(raw([5, 7]), indices, [4, 4]))).records == []
        )
    moved = holding(sparse(raw([5, 7]), [6, 13], [4, 4]))
    assert diff(holding(raw(dense)), moved).changes[0]["tensor"]["movement"]["differing"] == 2


def test_a_huge_sparse_tensor_is_not_expanded(diff):
    sides = (holding(sparse(raw([1, last]), [0, 2**40 - 1], [2**20, 2**20])) for last in (2, 3))
    moved = diff(*sides).changes[0]["tensor"]["movement"]
    assert (moved["elements"], moved["differing"]) == (2**40, 1)


TWO_READERS = "g (float[8] x) => (float[8] y) {{ p = Mul(x, {}) y = Add(p, {}) }}"


def test_sharing_counts_for_weights_only(diff):
    def both_ways(values):
        apart = holding(raw(values, "a"), raw(values, "b"), text=TWO_READERS.format("a", "b"))
        tied = holding(raw(values, "a"), text=TWO_READERS.format("a", "a"))
        return diff(apart, tied).records + diff(tied, apart).records

    assert both_ways([2.0]) == []
    assert both_ways(range(8)) == [
        "initializer_change shared with: None -> a",
        "initializer_change shared with: a -> None",
    ]


def test_one_edit_of_a_shared_constant_is_one_record(diff):
    tied = holding(raw(1, "a"), text=TWO_READERS.format("a", "a"))
    apart = holding(raw(2, "a"), raw(2, "b"), text=TWO_READERS.format("a", "b"))
    assert diff(tied, apart).records == ["initializer_change value: 1 -> 2"]


def test_a_weight_behind_an_added_cast_is_still_compared(diff):
    cast = READER.replace("{", "{ k = Cast<to=1>(w)")
    assert diff(holding(raw(range(8))), holding(raw(range(8), "w"), text=cast)).records == [
        "added_node Cast"
    ]
    assert diff(holding(raw(range(8))), holding(raw(range(1, 9), "w"), text=cast)).records == [
        "added_node Cast",
        "weights_change",
    ]


def test_unread_initializers(diff):
    plain, spare = holding(raw(1)), holding(raw(1), raw([3, 4], "spare"))
    assert diff(plain, spare).records == ["initializer_change type: None -> float32[2]"]
    assert diff(spare, holding(raw([3, 4], "renamed"), raw(1))).records == []
    assert diff(spare, holding(raw(1), raw([3, 5], "spare"))).records == [
        "initializer_change value: [3, 4] -> [3, 5]"
    ]


def test_a_tensor_that_only_value_info_declares(diff):
    declared = READER.replace("{", "<float[8] k> {")
    result = diff(holding(raw(range(8))), declared)
    assert result.records == []
    assert "not compared" in result.warnings
    assert diff(holding(raw(range(8))), declared, *IGNORE).warnings == ""
    assert len(diff(holding(raw(range(9))), declared).records) == 1


def test_long_lists_are_summarised_and_still_tell_what_differs(edited):
    numbers = ", ".join(map(str, range(1000)))
    text = f"g (float x) => (float y) {{ y = other.Forest<ids = [{numbers}]>(x) }}"
    summary = "[0, 1, 2, 3, … 1000 values], entry 500 is"
    assert edited(text, " 500,", " -1,").records == [
        f"changed_attrs Forest ids: {summary} 500 -> {summary} -1"
    ]


FIELD_99 = b"\x9a\x06\x01"  # its tag and a length of 1


@pytest.mark.parametrize(
    "part",
    [
        lambda model: model,
        lambda model: model.graph,
        lambda model: model.graph.node[0],
        lambda model: model.graph.node[0].attribute[0],
        lambda model: model.graph.initializer[0],
        lambda model: model.graph.input[0].type,
    ],
)
def test_a_field_from_a_newer_onnx_is_compared_as_bytes(diff, part):
    def with_field(payload):
        model = holding(raw(1), text=READER.replace("Use", "Use<n=1>"))
        part(model).MergeFromString(FIELD_99 + payload)
        return model

    same = diff(with_field(b"a"), with_field(b"a"))
    assert same.records == []
    assert "newer ONNX" in same.warnings
    assert len(diff(with_field(b"a"), with_field(b"b")).records) == 1


def test_a_type_from_a_newer_onnx_is_compared_as_bytes(diff):
    sides = [
        holding(TensorProto(name="k", data_type=99, dims=[2], raw_data=d)) for d in (b"ab", b"ac")
    ]
    result = diff(*sides)
    assert [change["kind"] for change in result.changes] == ["initializer_change"]
    assert "newer ONNX" in result.warnings


def using(nodes, **weights):
    tensors = (raw(np.full(8, value), name) for name, value in weights.items())
    return holding(*tensors, text=f"g (float[8] x) => (float[8] y) {{ {nodes} }}")


def test_one_more_weight_in_a_list_changes_no_other(diff):
    result = diff(using("y = Sum(a, b, x)", a=1, b=2), using("y = Sum(c, a, b, x)", a=1, b=2, c=3))
    assert result.records == ["changed_connectivity Sum input 0: None -> c"]


@pytest.mark.parametrize(
    ("nodes", "kind"),
    [("y = Sub(a, x)", "changed_connectivity"), ("p = Mul(x, a) y = Sub(x, p)", "added_node")],
)
def test_a_weight_that_is_read_in_another_way_is_still_compared(diff, nodes, kind):
    result = diff(using("y = Sub(x, a)", a=1), using(nodes, a=2))
    assert [change["kind"] for change in result.changes] == [kind, "weights_change"]


def test_reading_another_of_the_same_initializers_is_one_record(diff):
    sides = (using(f"y = Sub(x, {name})", a=1, b=2) for name in "ab")
    assert diff(*sides).records == ["weights_change"]


def test_a_default_tensor_spelled_out_weighs_nothing(edited):
    text = "g (int64[1] x) => (float[N] y) <float k = {1}> { p = ConstantOfShape(x) y = Add(p, k) }"
    spelled = "ConstantOfShape<value = float[1] {0}>"
    assert edited(text, "ConstantOfShape", spelled, "--fail-on", "regression").records == []
