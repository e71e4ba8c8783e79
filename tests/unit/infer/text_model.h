#pragma once

#include <string>
#include <string_view>

#include <fmt/format.h>

#include "load/load.h"

namespace archdiff {

inline constexpr std::string_view kImports =
    R"(opset_import: ["": 27, "com.microsoft": 1, "ai.onnx.ml": 3, "local": 1, "custom": 1])";

/// A model in ONNX's text syntax, from its signature on.
inline graph::Model text_model(std::string_view text) {
  return load::parse_model(
      "<ir_version: 13, " + std::string(kImports) + "> main " + std::string(text), "model.onnxtxt");
}

inline std::string text_function(const std::string& text) {
  return "\n<domain: \"local\", " + std::string(kImports) + "> " + text;
}

/// F0 calls F1 twice, which calls F2 twice, and so on down to one whose body is `last`.
inline std::string doubling_functions(int levels, std::string_view last) {
  std::string text = text_function(fmt::format("F{} (x) => (y) {{ {} }}", levels, last));
  for (int level = 0; level < levels; ++level) {
    text += text_function(
        fmt::format("F{0} (x) => (y) {{ t = local.F{1}(x) y = local.F{1}(t) }}", level, level + 1));
  }
  return text;
}

}  // namespace archdiff
