#pragma once

#include <algorithm>
#include <memory>
#include <string>

#include "compared.h"
#include "runtime/settings.h"
#include "trials/inputs.h"
#include "trials/ordinary.h"

namespace archdiff {

/// Two models in text, ready for trials to be planned.
struct Planned : Compared {
  Planned(const std::string& before, const std::string& after, graph::DimSettings given = {})
      : Compared(text_model(before), text_model(after)), dims(std::move(given)) {
    prepare(subject, *whole);
  }

  /// The first of that op.
  graph::NodeId node(Side side, std::string_view op) const {
    const graph::Model& model = pair[side];
    const auto found = std::ranges::find(
        model.nodes, op, [&](const graph::Node& each) { return model.ops[each.op].type; });
    return static_cast<graph::NodeId>(found - model.nodes.begin());
  }

  graph::ValueId value(Side side, std::string_view name) const {
    return value_named(pair[side], name);
  }

  std::vector<std::string> ops(Side side, const std::vector<graph::NodeId>& nodes) const {
    std::vector<std::string> types(nodes.size());
    std::ranges::transform(nodes, types.begin(),
                           [&](graph::NodeId id) { return pair[side].op_of(id).type; });
    return types;
  }

  trials::Trial trial(const trials::Scenario& scenario = trials::first_scenarios().front()) const {
    return inputs.trial_of(whole, scenario);
  }

  graph::DimSettings dims;
  runtime::Settings settings;
  Sides<infer::Shapes> shapes{infer::infer_shapes(base, {}), infer::infer_shapes(head, {})};
  trials::Edits edits = trials::find_edits(pair, /*as_shipped=*/true);
  trials::Subject subject{pair, edits, shapes};
  trials::Inputs inputs{subject, dims};
  std::shared_ptr<trials::Piece> whole =
      std::make_shared<trials::Piece>(trials::whole_models(pair));
};

inline runtime::Result numbers(const std::vector<double>& values, infer::Dims dims = {},
                               graph::DataType type = graph::DataType::Float) {
  if (dims.empty()) dims = {std::ssize(values)};
  return {runtime::make_array(type, dims, [&](std::size_t index) { return values[index]; })};
}

}  // namespace archdiff
