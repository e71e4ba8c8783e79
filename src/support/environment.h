#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace archdiff {

/// Environment variables as a value: main() reads them once and passes them down.
using Environment = std::map<std::string, std::string, std::less<>>;

/// Empty where the variable is not set.
inline std::string variable(const Environment& environment, std::string_view name) {
  const auto found = environment.find(name);
  return found == environment.end() ? std::string() : found->second;
}

}  // namespace archdiff
