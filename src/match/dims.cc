#include "match/dims.h"

namespace archdiff::match {
namespace {

/// Calls `visit` with each symbol of an input of `side`, and with the other side's dimension in its
/// place and that one's name.
void for_each_symbol(Sides<const graph::Model*> models, PortPair input, Side side, auto visit) {
  Sides<graph::Type> types;
  Sides<std::string_view> names;
  for (const Side each : kSides) {
    const graph::Port& port = models[each]->main().inputs[input[each]];
    types[each] = models[each]->type_of(port);
    names[each] = models[each]->values[port.value].name;
  }
  if (!types.base.shape || !types.head.shape ||
      types.base.shape->size() != types.head.shape->size())
    return;

  for (std::size_t axis = 0; axis < types.base.shape->size(); ++axis) {
    const std::string symbol = dim_name((*types[side].shape)[axis], names[side], axis);
    if (symbol.empty()) continue;
    const graph::Dim& theirs = (*types[opposite(side)].shape)[axis];
    visit(symbol, theirs, dim_name(theirs, names[opposite(side)], axis));
  }
}

void for_each_symbol(Sides<const graph::Model*> models, const Matching& matching, auto visit) {
  // Head goes twice, for what base has only just learnt.
  for (const Side side : {Side::Head, Side::Base, Side::Head}) {
    for (const PortPair input : matching.model_ports().inputs) {
      if (on_both_sides(input)) for_each_symbol(models, input, side, visit);
    }
  }
}

}  // namespace

graph::DimValues align_dims(Sides<const graph::Model*> models, const Matching& matching,
                            graph::DimValues dims) {
  for_each_symbol(
      models, matching,
      [&](const std::string& symbol, const graph::Dim& theirs, const std::string& their_name) {
        const auto given = dims.find(their_name);
        if (theirs.size || given != dims.end())
          dims.emplace(symbol, theirs.size ? *theirs.size : given->second);
      });
  return dims;
}

graph::SizeRanges align_ranges(Sides<const graph::Model*> models, const Matching& matching,
                               graph::SizeRanges ranges) {
  if (ranges.empty()) return ranges;
  for_each_symbol(
      models, matching,
      [&](const std::string& symbol, const graph::Dim& /*theirs*/, const std::string& their_name) {
        if (const auto given = ranges.find(their_name); given != ranges.end())
          ranges.emplace(symbol, given->second);
      });
  return ranges;
}

}  // namespace archdiff::match
