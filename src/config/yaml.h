#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace archdiff::config {

inline constexpr std::size_t kMaxYamlDepth = 32;
/// Bounds on the document with every alias written out.
inline constexpr std::size_t kMaxYamlValues = 200'000;
inline constexpr std::size_t kMaxYamlTextBytes = std::size_t{16} << 20U;

/// A YAML value, with aliases and merge keys resolved.
struct Yaml {
  enum class Kind : std::uint8_t { Null, Scalar, List, Map };

  Kind kind = Kind::Null;
  int line = 1;
  std::string scalar;
  std::string key;  // of a map's child; unique in that map
  int key_line = 1;
  std::vector<Yaml> children;
};

/// Throws Error, which calls the text `name`.
Yaml parse_yaml(std::string_view text, std::string_view name);

}  // namespace archdiff::config
