#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "graph/attribute_values.h"
#include "support/error.h"
#include "text_model.h"

namespace archdiff::load {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::vector<std::string> ops_in_order(const graph::Model& model) {
  std::vector<std::string> ops;
  for (const graph::NodeId node : model.main().nodes) ops.push_back(model.op_of(node).type);
  return ops;
}

std::vector<std::string> defaults_of(std::string_view node) {
  const graph::Model model =
      text_model(fmt::format("(float x) => (float y) {{ y = {}(x, x) }}", node));
  std::vector<std::string> names;
  for (const graph::Attribute& attribute : model.nodes.front().attributes) {
    if (attribute.is_default) names.push_back(attribute.name);
  }
  return names;
}

TEST(Load, SortsNodesAndTurnsConstantNodesIntoValues) {
  const graph::Model model = text_model(
      "(float x) => (float y) { y = Add(r, k) k = Constant<value_float = 2.0>() r = Relu(x) }");
  EXPECT_THAT(ops_in_order(model), ElementsAre("Relu", "Add"));
  EXPECT_NE(model.constant(model.nodes.front().input(1)), nullptr);
}

TEST(Load, NotesWhatSubgraphsCapture) {
  const graph::Model model = text_model(R"((bool c, float x) => (float y) {
      y = If(c) <then_branch = a () => (float t) { t = Neg(r) }, else_branch = b () => (float e) { e = Abs(r) }>
      r = Relu(x) })");
  EXPECT_THAT(ops_in_order(model), ElementsAre("Relu", "If"));
  EXPECT_THAT(model.nodes[0].captures(), ElementsAre(model.nodes[1].output(0)));
}

TEST(Load, AnInnerNameHidesAnOuterOneOnlyInItsGraph) {
  const graph::Model model = text_model(R"((bool c, float x) => (float y) {
      r = Relu(x)
      i = If(c) <then_branch = a () => (float t) { t = Neg(r) r = Exp(x) },
                 else_branch = b () => (float e) { e = Abs(r) }>
      y = Add(i, r) })");
  const auto source_of = [&](std::string_view op, std::size_t slot) {
    const auto reader = std::ranges::find(
        model.nodes, op, [&](const graph::Node& node) -> auto& { return model.ops[node.op].type; });
    return model.op_of(model.producer_of(reader->input(slot))).type;
  };
  EXPECT_EQ(source_of("Neg", 0), "Exp");
  EXPECT_EQ(source_of("Abs", 0), "Relu");
  EXPECT_EQ(source_of("Add", 1), "Relu");
}

TEST(Load, ANameEndsWithItsGraph) {
  EXPECT_THAT(
      [] {
        text_model(R"((bool c, float x) => (float y) {
            y = If(c) <then_branch = a () => (float t) { t = Neg(x) },
                       else_branch = b () => (float e) { e = Abs(t) }> })");
      },
      ThrowsMessage<Error>(HasSubstr("undefined value 't'")));
}

TEST(Load, MarksDefaults) {
  EXPECT_THAT(defaults_of("Conv<group = 1, pads = [0,0], strides = [2]>"),
              ElementsAre("group", "pads"));
  EXPECT_THAT(defaults_of(R"(Conv<auto_pad = "VALID", pads = [0,0]>)"), ElementsAre());
  EXPECT_THAT(defaults_of("Conv<output_padding = [0], strides = 1>"), ElementsAre());
  EXPECT_THAT(defaults_of("com.microsoft.QuickGelu<alpha = 1.702>"), ElementsAre("alpha"));
  EXPECT_THAT(defaults_of("custom.QuickGelu<alpha = 1.702>"), ElementsAre());
}

TEST(Load, TellsWeightsFromSmallConstants) {
  const graph::Model model = text_model(R"((float x) => (float y)
      <float[2] bias = {1, 2}, int32[2] q = {1, 2}, float scale = {1}, int64[8] shape = {1,1,1,1,1,1,1,1}>
      { d = DequantizeLinear(q, scale) g = Gemm(x, bias, d) y = Reshape(g, shape) })");
  std::vector<std::string> weights;
  for (const graph::Value& value : model.values) {
    if (value.tensor != graph::kNone && model.tensors[value.tensor].is_weight)
      weights.emplace_back(value.name);
  }
  EXPECT_THAT(weights, ElementsAre("bias", "q"));
}

TEST(Load, KnowsFallbackFunctions) {
  const auto in_runtime_domain = [](std::string_view text) {
    return fmt::format("\n<domain: \"com.microsoft\", {}> {}", kImports, text);
  };
  const graph::Model model = text_model(
      "(float x) => (float y) { a = com.microsoft.FastGelu(x) y = com.microsoft.Own(a) }" +
      text_function("Helper (x) => (y) { y = Tanh(x) }") +
      in_runtime_domain("FastGelu (x) => (y) { y = local.Helper(x) }") +
      in_runtime_domain("Own (x) => (y) { y = Neg(x) }"));
  for (const graph::Function& function : model.functions)
    EXPECT_EQ(function.is_fallback, function.id.type != "Own");
}

TEST(Load, KeepsAReferenceOutsideAFunctionBesideTheValue) {
  const graph::Model model =
      text_model("(float x) => (float y) { y = LeakyRelu<alpha: float = @slope>(x) }");
  EXPECT_EQ(format_value(model, model.nodes[0].attributes[0]), "0 (@slope)");
}

TEST(Load, TakesAWholeNumberInTextForAPlainFloat) {
  const graph::Model model =
      text_model("(float x) => (float y) { y = LeakyRelu<alpha: float = 2>(x) }");
  EXPECT_EQ(format_value(model, model.nodes[0].attributes[0]), "2");
}

TEST(Load, RefusesWithTheCause) {
  EXPECT_THAT([] { text_model("(float x) => (float y) { y = Relu(z) }"); },
              ThrowsMessage<Error>(HasSubstr("undefined value 'z'")));
  EXPECT_THAT([] { text_model("(float x) => (float y) { y = Relu(z) z = Neg(y) }"); },
              ThrowsMessage<Error>(HasSubstr("Relu 'y' → Neg 'z' → Relu 'y'")));
}

TEST(Load, SortsTheFilesOfAFolder) {
  EXPECT_EQ(kind_of_file("b.ONNX"), FileKind::Model);
  EXPECT_EQ(kind_of_file("b.Onnx.gz"), FileKind::Unreadable);
  EXPECT_EQ(kind_of_file("b.ort"), FileKind::Unreadable);
  EXPECT_EQ(kind_of_file("._b.onnx"), FileKind::Other);
  EXPECT_EQ(kind_of_file("b.onnx.data"), FileKind::Other);
}

}  // namespace
}  // namespace archdiff::load
