#pragma once

#include <optional>

#include "fuzzer.h"
#include "load/load.h"
#include "support/error.h"

namespace archdiff {

/// Stands between the two models of an input.
inline constexpr std::string_view kSeparator = "<<head>>";

/// In ONNX's text syntax, or binary.
inline std::optional<graph::Model> load_or_refuse(std::string_view content) {
  try {
    return load::parse_model(content,
                             content.starts_with('<') ? "/absent/m.onnxtxt" : "/absent/m.onnx");
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace archdiff
