#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "graph/data_type.h"

// ONNX's raw_data layout: little-endian, with narrow elements packed from the low bits up.
namespace archdiff::graph {

static_assert(std::endian::native == std::endian::little);

/// The bits of element `index`, each element being `width` bits wide, at most 64.
inline std::uint64_t bits_at(std::string_view bytes, std::size_t index, unsigned width) {
  if (width < 8) {
    const unsigned byte = static_cast<unsigned char>(bytes[index * width / 8]);
    return (byte >> (index * width % 8)) & ((1U << width) - 1);
  }
  std::uint64_t bits = 0;
  std::memcpy(&bits, &bytes[index * (width / 8)], width / 8);
  return bits;
}

/// The bytes that one entry of a typed varint field stands for: narrow elements come packed.
inline unsigned bytes_per_varint(DataType type) {
  return (bit_width(type) + 7) / 8;
}

inline void append_little_endian(std::string& bytes, std::uint64_t value, unsigned size) {
  bytes.append(reinterpret_cast<const char*>(&value), size);
}

/// Strings have no raw layout in ONNX. Ours is each string's length, then its bytes.
inline void append_string_element(std::string& bytes, std::string_view element) {
  append_little_endian(bytes, element.size(), 8);
  bytes += element;
}

inline std::vector<std::string_view> string_elements(std::string_view bytes) {
  std::vector<std::string_view> elements;
  while (!bytes.empty()) {
    elements.push_back(bytes.substr(8, bits_at(bytes, 0, 64)));
    bytes.remove_prefix(8 + elements.back().size());
  }
  return elements;
}

}  // namespace archdiff::graph
