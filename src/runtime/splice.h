#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Protobuf merges messages that follow each other, so a model can be added to without parsing it.
namespace archdiff::runtime {

inline constexpr unsigned kModelGraph = 7;
inline constexpr unsigned kGraphInitializer = 5;
inline constexpr unsigned kGraphOutput = 12;
inline constexpr unsigned kValueName = 1;
inline constexpr unsigned kTensorName = 8;

/// A field that holds a message or a string, with a number below 16.
inline std::string wire_field(unsigned number, std::string_view content) {
  std::string bytes(1, static_cast<char>((number << 3U) | 2U));
  std::uint64_t length = content.size();
  for (; length >= 0x80; length >>= 7U) bytes += static_cast<char>(length | 0x80U);
  bytes += static_cast<char>(length);
  return bytes += content;
}

}  // namespace archdiff::runtime
