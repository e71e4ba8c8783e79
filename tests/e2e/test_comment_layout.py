"""What the architecture comment says first, once, or not at all."""

import onnx
import pytest
from stacks import save_sides, stack, text_model


def net(body, ports="(float[n,4] x) => (float y)"):
    model = text_model(f"g {ports} <int64[1] axis = {{1}}, int64[1] four = {{4}}> {{ {body} }}")
    model.graph.output[0].type.tensor_type.ClearField("shape")
    return model


RELU = net("y = Relu(x)")
SAME = net("y = LeakyRelu<alpha = 0.0>(x)")
OTHER = net("y = Tanh(x)")
BROKEN = net("r = Relu(x) y = Reshape(r, four)")


@pytest.fixture
def comment(archdiff, tmp_path):
    def run(base, head, *flags):
        done = archdiff("diff", *save_sides(tmp_path, base, head), "--format=markdown", *flags)
        return done.stdout.partition("## Performance Comparison")[0]

    return run


def in_sight(comment):
    return comment.partition("<details>")[0].partition("| Model |")[0].strip().splitlines()[2:]


def test_the_verdict_comes_first_and_then_the_worst(comment):
    text = comment(dict.fromkeys("abc", RELU), {"a": SAME, "b": OTHER, "c": BROKEN})
    headline, _, broken, its_cause, other, cause = in_sight(text)
    assert headline.startswith("**❌ 1 model no longer runs, and 1 gives other results.")
    assert broken.startswith("- ❌ `c` no longer runs: it fails at `Reshape #1` with `n=2`.")
    assert its_cause.startswith("  - `Reshape` added")
    assert other.startswith("- ⚠️ `b` gives other results: `y` moves by")
    assert cause.startswith("  - `Relu` → `Tanh`")
    assert "<summary>✅ 1 rewrite keeps the results, in 1 model</summary>" in text
    assert text.count("moves by") == text.count("it fails at") == 1


def test_one_edit_is_one_entry_for_all_the_models_that_it_reaches(comment):
    names = [f"m{i}" for i in range(9)]
    _, _, lead, cause = in_sight(comment(dict.fromkeys(names, RELU), dict.fromkeys(names, OTHER)))
    assert lead.startswith("- ⚠️ `m0`, `m1`, `m2`, `m3` and 5 more give other results")
    assert "`Relu` → `Tanh`" in cause


def test_harmless_rewrites_leave_one_line_in_sight(comment):
    (headline,) = in_sight(comment(RELU, SAME))
    assert headline.startswith("**✅ 1 model changed, and gives the same results.**")


def test_a_crash_is_in_this_comment_also_without_a_verdict(comment):
    text = comment(RELU, BROKEN, "--ignore=results", "--measure", "--dim=n=2")
    assert in_sight(text)[0].startswith("**❌ 1 model no longer runs.")


def test_a_new_output_is_a_change_of_interface(comment):
    head = net("y = Tanh(x) z = Neg(x)", "(float[n,4] x) => (float y, float[n,4] z)")
    lines = in_sight(comment(RELU, head))
    assert "Inputs or outputs changed." in lines[0]
    assert "New output `z`" in lines[lines.index("- 🔴 `net` has another interface") + 1]


def without_weights(model):
    for tensor in model.graph.initializer:
        if tensor.name.endswith(".weight"):
            onnx.external_data_helper.set_external_data(tensor, "absent.data")
            tensor.ClearField("raw_data")
    return model


def test_a_zoo_without_weights_hears_so_only_behind_a_click(comment):
    zoo = dict.fromkeys("abcdefg", without_weights(stack()))
    text = comment(zoo, zoo)
    (headline,) = in_sight(text)
    assert headline.startswith("**No architecture changes detected.")
    assert "`a` · has no weights to compare" in text
