#include "graph/made_up_symbol.h"

#include <algorithm>
#include <array>
#include <string_view>

namespace archdiff::graph {

bool is_made_up(const std::string& symbol) {
  constexpr auto kStems = std::to_array<std::string_view>({"s", "u", "unk__"});
  // ONNX Runtime's symbolic inference writes "NonZero_3_o0__d1".
  constexpr auto kEndings = std::to_array<std::string_view>({"_d", "_dim_"});
  const std::string_view stem(symbol.data(), symbol.find_last_not_of("0123456789") + 1);
  const auto ends_it = [&](std::string_view ending) { return stem.ends_with(ending); };
  return stem.size() < symbol.size() &&
         (std::ranges::contains(kStems, stem) || std::ranges::any_of(kEndings, ends_it));
}

}  // namespace archdiff::graph
