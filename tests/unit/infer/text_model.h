#pragma once

#include <string>
#include <string_view>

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

}  // namespace archdiff
