#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace archdiff::graph {

/// A view of a name such as "encoder.layer.3.output", as modules, weights and ports have them.
class DottedName {
 public:
  explicit DottedName(std::string_view text) : text_(text) {}

  std::vector<std::string_view> parts() const;
  /// The first `count` parts.
  std::string_view leading(std::size_t count) const;
  /// All but the last part.
  std::string_view parent() const;
  /// The innermost module that holds both.
  std::string_view common(std::string_view other) const;
  bool lies_in(std::string_view module) const { return common(module) == module; }

  /// The prefixes that end in a layer's number: its layer, and the layers within that.
  std::vector<std::string_view> layers() const;
  /// "encoder.layer.3". Empty outside any layer.
  std::string_view layer() const;
  /// "layer1.0.conv" gives "layer1.*.conv".
  std::string in_any_layer() const;
  /// "layer1.0.conv" gives "layer*.*.conv".
  std::string without_numbers() const;

 private:
  std::string_view text_;
};

/// One part of a name, split at its last number.
struct NumberedPart {
  std::string_view before;
  std::uint64_t number = 0;
  std::string_view after;
};

/// Nothing without a number, or for one with leading zeros, which would not read back the same.
std::optional<NumberedPart> split_at_number(std::string_view part);

}  // namespace archdiff::graph
