#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "graph/raw_layout.h"
#include "runtime/array.h"
#include "runtime/run_error.h"

// What a Worker and its process say to each other.
namespace archdiff::runtime {

enum class Request : std::uint8_t { Start, Load, Unload, Run, Time };

struct Writer {
  std::string bytes;

  Writer() = default;
  explicit Writer(Request request) { number(static_cast<std::uint64_t>(request)); }

  Writer& number(std::uint64_t value) {
    graph::append_little_endian(bytes, value, 8);
    return *this;
  }
  Writer& text(std::string_view value) {
    graph::append_string_element(bytes, value);
    return *this;
  }
  Writer& shape(const Array& value) {
    number(static_cast<std::uint64_t>(value.type))
        .number(value.in_container ? 1 : 0)
        .number(value.dims.size());
    for (const std::int64_t size : value.dims) number(size);
    return *this;
  }
  Writer& array(const Array& value) {
    const std::size_t needed = shape(value).bytes.size() + 8 + value.bytes.size();
    if (needed > bytes.capacity()) reserve_table(bytes, std::max(needed, 2 * bytes.capacity()));
    return text(value.bytes);
  }
};

struct Reader {
  std::string_view rest;

  std::string_view take(std::uint64_t size) {
    if (size > rest.size())
      throw RunError(RunError::Kind::Crashed, "ONNX Runtime gave a broken answer");
    return std::exchange(rest, rest.substr(size)).substr(0, size);
  }
  std::uint64_t number() { return graph::bits_at(take(8), 0, 64); }
  std::string_view text() { return take(number()); }
  Array shape() {
    Array value{.type = static_cast<graph::DataType>(number()), .in_container = number() != 0};
    for (std::uint64_t rank = number(); rank > 0; --rank)
      value.dims.push_back(static_cast<std::int64_t>(number()));
    return value;
  }
  Array array() {
    Array value = shape();
    const std::string_view bytes = text();
    reserve_table(value.bytes, bytes.size());
    value.bytes = bytes;
    if (can_hold_numbers(value.type) && !bytes.empty() &&
        std::cmp_not_equal(value.numbers(), infer::count_elements(value.dims).value_or(-1))) {
      throw RunError(RunError::Kind::Unsupported, "ONNX Runtime gave a tensor of too high a rank");
    }
    return value;
  }
};

}  // namespace archdiff::runtime
