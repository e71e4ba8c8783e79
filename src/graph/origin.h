#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace archdiff::graph {

/// One call in a Python stack trace.
struct Frame {
  std::string file;  // as the exporting machine knew it, with forward slashes
  std::uint32_t line = 0;
  std::string code;  // the text of that line; may be empty
};

/// What an exporter wrote on a node about the code that made it. Few nodes are ever asked, so it is
/// kept as text.
struct Origin {
  std::string stack_trace;
  std::string class_hierarchy;

  /// The innermost first.
  std::vector<Frame> frames() const;
  /// Of the modules around the node, the innermost first: "Attention", or "lm.model.Attention".
  std::vector<std::string_view> classes() const;
};

/// The items of a Python list of names, such as "['', 'blocks.0']".
std::vector<std::string_view> names_in_list(std::string_view list);

}  // namespace archdiff::graph
