#pragma once

#include <algorithm>
#include <cmath>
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

inline graph::Model text_model_at(int opset, std::string_view text) {
  return load::parse_model(
      fmt::format(R"(<ir_version: 10, opset_import: ["": {}]> main {})", opset, text),
      "model.onnxtxt");
}

inline graph::ValueId value_named(const graph::Model& model, std::string_view name) {
  return static_cast<graph::ValueId>(std::ranges::find(model.values, name, &graph::Value::name) -
                                     model.values.begin());
}

/// An initializer of `count` numbers that differ from those of any other `seed`.
inline std::string text_weight(std::string_view name, int seed, std::string_view dims = "2,4",
                               int count = 8) {
  std::string values;
  for (int i = 0; i < count; ++i)
    values += fmt::format("{}{:.3f}", i == 0 ? "" : ",",
                          std::sin((seed * 100.0) + (i * i * 1.7 * (seed + 1))));
  return fmt::format("float[{}] {} = {{{}}}", dims, name, values);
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
