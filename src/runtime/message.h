#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace archdiff::runtime {

/// A protobuf message, written field by field.
struct Message {
  std::string bytes;

  Message& number(unsigned field, std::int64_t value) {
    varint(field << 3U);
    return varint(value);
  }

  Message& real(unsigned field, float value) {
    varint((field << 3U) | 5U);
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    return *this;
  }

  Message& text(unsigned field, std::string_view content) {
    varint((field << 3U) | 2U).varint(content.size());
    bytes += content;
    return *this;
  }

  Message& part(unsigned field, const Message& content) { return text(field, content.bytes); }

 private:
  Message& varint(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7U) bytes += static_cast<char>(value | 0x80U);
    bytes += static_cast<char>(value);
    return *this;
  }
};

}  // namespace archdiff::runtime
