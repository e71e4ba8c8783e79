#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "graph/model.h"

namespace archdiff::runtime {

/// what() is the runtime's message, or how its process ended.
struct RunError : std::runtime_error {
  enum class Kind : std::uint8_t {
    NoRuntime,
    Unsupported,  // an op, a type or a version that the runtime lacks
    NoValues,     // a tensor has none, or too many to be handed over
    Interrupted,  // its process was ended from outside
    OutOfTime,
    OutOfMemory,
    Crashed,
    Refused,  // the model, or these inputs
  };

  RunError(Kind what_kind, const std::string& message) : runtime_error(message), kind(what_kind) {}

  /// Whether the model or its inputs are at fault, rather than what they were run with.
  bool blames_model() const { return kind >= Kind::Crashed; }
  bool is_over_limit() const { return kind == Kind::OutOfTime || kind == Kind::OutOfMemory; }

  Kind kind;
  bool at_load = false;
  std::string node;  // as ModelWriter named it, if the message tells
  graph::NodeId culprit = graph::kNone;
};

}  // namespace archdiff::runtime
