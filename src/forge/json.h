#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <nlohmann/json_fwd.hpp>

namespace archdiff::forge {

/// A lenient view of an event or a reply. Services leave fields out or set them to null, so what
/// is absent or has another type reads as empty.
class Json {
 public:
  Json() = default;
  /// Absent if `text` is not JSON.
  static Json parse(std::string_view text);

  Json operator[](std::string_view key) const;

  bool is_null() const;  // present, and null
  bool is_object() const;
  bool is_array() const;
  bool is_true() const;
  std::string text() const;
  std::optional<std::int64_t> integer() const;
  std::vector<Json> items() const;

 private:
  explicit Json(std::shared_ptr<const nlohmann::json> value) : value_(std::move(value)) {}

  std::shared_ptr<const nlohmann::json> value_;  // keeps the whole document alive
};

/// `{"key": "value"}`
std::string json_object(std::string_view key, std::string_view value);

}  // namespace archdiff::forge
