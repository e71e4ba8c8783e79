#pragma once

#include <optional>
#include <string>
#include <vector>

#include "findings/records.h"

// Nodes that only one side has, as whole layers or as a module.
namespace archdiff::findings {

struct Layers {
  std::size_t count = 1;
  std::vector<std::string> modules;  // empty where the model has no names
};

/// The whole layers that `nodes` make up, if they do. Only `side` has these nodes.
std::optional<Layers> as_layers(const NodeRefs& nodes, Side side, Context& context);

/// The last part of the name of a module that only `side` has, if it holds most of `nodes`.
std::string own_module(const NodeRefs& nodes, Side side, Context& context);

}  // namespace archdiff::findings
