#pragma once

#include <cstdlib>
#include <string_view>
#include <utility>

namespace archdiff {

/// Each fuzzer defines this.
void fuzz(std::string_view input);

inline void require(bool promise_holds) {
  if (!promise_holds) std::abort();
}

/// What comes before the first `separator`, and what comes after it.
inline std::pair<std::string_view, std::string_view> split_at(std::string_view input,
                                                              std::string_view separator) {
  const std::size_t at = input.find(separator);
  if (at == std::string_view::npos) return {input, {}};
  return {input.substr(0, at), input.substr(at + separator.size())};
}

}  // namespace archdiff
