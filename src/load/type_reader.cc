#include "load/type_reader.h"

#include <algorithm>

#include <fmt/format.h>

#include "load/bounds.h"
#include "load/fields.h"
#include "load/refusal.h"
#include "load/wire.h"
#include "support/hash.h"

namespace archdiff::load {
namespace {

constexpr std::string_view kUnknownContainer = "unknown ";

graph::DataType data_type_in(const wire::Field& field) {
  return static_cast<graph::DataType>(field.number == 0 ? 0 : field.integer());
}

class TypeReader {
 public:
  explicit TypeReader(std::string_view unknown_beside) : unknown_(unknown_beside) {}

  graph::Type read(std::string_view message) && {
    while (!message.empty()) {
      check_bound(type_.containers.size(), kMaxRank, "levels in one type");
      message = read_level(message);
    }
    if (!unknown_.empty()) {
      type_.containers.push_back(fmt::format("{}{:016x}", kUnknownContainer, hash_bytes(unknown_)));
    }
    return std::move(type_);
  }

 private:
  /// Returns the type that this level contains, if any.
  std::string_view read_level(std::string_view message) {
    wire::Field kind;
    for (const wire::Field& field : wire::Fields(message)) {
      using namespace type_field;
      if (field.number == type_field::Tensor ||
          (field.number >= Sequence && field.number <= Optional)) {
        if (field.number != Denotation) kind = field;
      } else {
        unknown_ += field.whole;
      }
    }
    if (kind.number == 0) return {};
    const auto [first, second] = two_fields(kind.bytes());

    switch (kind.number) {
      case type_field::Sequence: type_.containers.emplace_back("sequence"); return first.payload;
      case type_field::Optional: type_.containers.emplace_back("optional"); return first.payload;
      case type_field::Map:
        type_.containers.push_back("map " + name_of(data_type_in(first)));
        return second.payload;
      case type_field::Opaque:
        type_.containers.push_back(fmt::format("opaque {}.{}", first.payload, second.payload));
        return {};
      case type_field::Sparse: type_.containers.emplace_back("sparse"); [[fallthrough]];
      default:
        type_.element = data_type_in(first);
        if (second.number != 0) read_shape(second.bytes());
        return {};
    }
  }

  /// Every message under a TypeProto keeps what matters in its fields 1 and 2.
  std::pair<wire::Field, wire::Field> two_fields(std::string_view message,
                                                 std::uint64_t known = 2) {
    std::pair<wire::Field, wire::Field> fields;
    for (const wire::Field& field : wire::Fields(message)) {
      if (field.number == 1) fields.first = field;
      if (field.number == 2) fields.second = field;
      if (field.number > known) unknown_ += field.whole;
    }
    return fields;
  }

  void read_shape(std::string_view message) {
    auto& shape = type_.shape.emplace();
    for (const wire::Field& field : wire::Fields(message)) {
      if (field.number != 1) {
        unknown_ += field.whole;
        continue;
      }
      const auto [size, symbol] = two_fields(field.bytes(), 3);
      graph::Dim& dim = shape.emplace_back();
      // Some exporters write -1 or "?" for a size that is not known.
      if (size.number != 0 && size.integer() >= 0) dim.size = size.integer();
      if (!dim.size && symbol.payload != "?") dim.symbol = symbol.payload;
      check_bound(shape.size(), kMaxRank, "dimensions in one type");
    }
  }

  graph::Type type_;
  std::string unknown_;
};

}  // namespace

graph::Type read_type(std::string_view message, std::string_view unknown_beside) {
  return TypeReader(unknown_beside).read(message);
}

bool has_unknown_parts(const graph::Type& type) {
  if (type.element != graph::DataType::Undefined && !is_known(type.element)) return true;
  return std::ranges::any_of(type.containers, [](const std::string& container) {
    return container.starts_with(kUnknownContainer);
  });
}

}  // namespace archdiff::load
