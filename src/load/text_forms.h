#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace archdiff::load {

enum class Form : std::uint8_t { Binary, OnnxText, ProtobufText, Json };

/// A model in one of the text forms, as binary protobuf. This is all that libonnx parses for us.
std::string to_binary(std::string_view text, Form form);

}  // namespace archdiff::load
