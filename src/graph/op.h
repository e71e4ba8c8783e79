#pragma once

#include <compare>
#include <string>
#include <string_view>

namespace archdiff::graph {

struct Op {
  std::string domain;  // empty for the default one, however the file spells it
  std::string type;
  std::string overload;

  auto operator<=>(const Op&) const = default;
};

/// "Add", "com.microsoft::Attention", "local::Block:overload".
std::string to_string(const Op& op);

/// What tables call it: "Add", with "ms." for the domain com.microsoft and "ml." for ai.onnx.ml.
/// Empty for any other domain.
std::string listed_name(const Op& op);

/// `ops` are listed names, separated by spaces.
bool is_among(const Op& op, std::string_view ops);

}  // namespace archdiff::graph
