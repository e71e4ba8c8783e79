#pragma once

#include <cstdint>
#include <optional>

#include "graph/model.h"

// What the standard says about its ops.
namespace archdiff::load {

/// The op's newest definition that is not above `version`.
std::optional<graph::Schema> find_schema(const graph::Op& op, std::int64_t version);

/// Whether `attribute` says what the standard's prose, rather than its schema, gives as default.
/// Whether it also fits the shapes of the node is left to infer::confirm_defaults().
bool is_prose_default(const graph::Model& model, graph::NodeId node,
                      const graph::Attribute& attribute);

}  // namespace archdiff::load
