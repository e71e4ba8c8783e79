#include "match/dims.h"

namespace archdiff::match {
namespace {

/// Gives each symbol of `side` that lacks a size the one that the other side has in its place.
void adopt_sizes(Sides<const graph::Model*> models, PortPair input, Side side,
                 graph::DimValues& dims) {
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
    const auto given = dims.find(dim_name(theirs, names[opposite(side)], axis));
    if (theirs.size || given != dims.end())
      dims.emplace(symbol, theirs.size ? *theirs.size : given->second);
  }
}

}  // namespace

graph::DimValues align_dims(Sides<const graph::Model*> models, const Matching& matching,
                            graph::DimValues dims) {
  // Head goes twice, for what base has only just learnt.
  for (const Side side : {Side::Head, Side::Base, Side::Head}) {
    for (const PortPair input : matching.model_ports().inputs) {
      if (on_both_sides(input)) adopt_sizes(models, input, side, dims);
    }
  }
  return dims;
}

}  // namespace archdiff::match
