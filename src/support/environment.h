#pragma once

#include <functional>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>

#include "support/text.h"

namespace archdiff {

/// Environment variables as a value: main() reads them once and passes them down.
using Environment = std::map<std::string, std::string, std::less<>>;

/// Empty where the variable is not set.
inline std::string variable(const Environment& environment, std::string_view name) {
  const auto found = environment.find(name);
  return found == environment.end() ? std::string() : found->second;
}

/// The first of these variables that has a value, without the newline that secrets often end in.
inline std::string first_set(const Environment& environment,
                             std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    std::string value(trim(variable(environment, name)));
    if (!value.empty()) return value;
  }
  return {};
}

}  // namespace archdiff
