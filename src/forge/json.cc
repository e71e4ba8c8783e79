#include "forge/json.h"

#include <nlohmann/json.hpp>

namespace archdiff::forge {

Json Json::parse(std::string_view text) {
  return Json(std::make_shared<const nlohmann::json>(
      nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false)));
}

Json Json::operator[](std::string_view key) const {
  if (!is_object()) return {};
  const auto found = value_->find(key);
  return found == value_->end() ? Json() : Json({value_, &*found});
}

bool Json::is_null() const {
  return value_ && value_->is_null();
}

bool Json::is_object() const {
  return value_ && value_->is_object();
}

bool Json::is_array() const {
  return value_ && value_->is_array();
}

bool Json::is_true() const {
  return value_ && value_->is_boolean() && value_->get<bool>();
}

std::string Json::text() const {
  return value_ && value_->is_string() ? value_->get<std::string>() : std::string();
}

std::optional<std::int64_t> Json::integer() const {
  if (!value_ || !value_->is_number_integer()) return std::nullopt;
  return value_->get<std::int64_t>();
}

std::vector<Json> Json::items() const {
  std::vector<Json> result;
  if (!is_array()) return result;
  for (const nlohmann::json& item : *value_) result.push_back(Json({value_, &item}));
  return result;
}

std::string json_object(std::string_view key, std::string_view value) {
  return nlohmann::json{{key, value}}.dump(-1, ' ', false,
                                           nlohmann::json::error_handler_t::replace);
}

}  // namespace archdiff::forge
