#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "load/load.h"
#include "match/match.h"
#include "runtime/model_writer.h"
#include "runtime/refusal.h"
#include "text_model.h"

namespace archdiff::runtime {
namespace {

using testing::ElementsAre;

TEST(Refusal, TellsWhatTheRuntimeLacksFromWhatNoRuntimeHas) {
  EXPECT_EQ(refusal("Could not find an implementation for Add(14) node with name 'sum'").kind,
            RunError::Kind::Unsupported);
  EXPECT_EQ(
      refusal("MLDataType for: tensor(float4e2m1) is not currently registered or supported").kind,
      RunError::Kind::Unsupported);
  EXPECT_EQ(refusal("Error No Op registered for Gelu with domain_version of 17").kind,
            RunError::Kind::Refused);
}

TEST(ModelWriter, WidensOnlyTheOpsThatHaveSuchAKernel) {
  const graph::Model model =
      text_model("(float[2] x) => (float[2] y) { a = Exp(x) b = Log(a) y = Erf(b) }");
  const match::Matching matching = match::match_models(model, model);
  Job job{{.nodes = model.main().nodes, .outputs = {model.main().outputs.front().value}},
          Mode::AsWritten,
          {{model.main().inputs.front().value, {graph::DataType::Float}}}};
  for (graph::ValueId value = 0; value < model.values.size(); ++value)
    job.fragment.widened[value] = graph::DataType::Float;

  const graph::Model wide = load::parse_model(
      ModelWriter(model, Side::Base, matching).write(job).bytes, "/absent/wide.onnx");
  std::vector<std::string> path;
  for (graph::NodeId node = wide.producer_of(wide.main().outputs.front().value);
       node != graph::kNone; node = wide.producer_of(wide.nodes[node].input(0)))
    path.push_back(wide.op_of(node).type);
  EXPECT_THAT(path, ElementsAre("Erf", "Cast", "Log", "Exp", "Cast"));
}

}  // namespace
}  // namespace archdiff::runtime
