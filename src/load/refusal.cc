#include "load/refusal.h"

#include <fmt/format.h>

#include "load/bounds.h"
#include "load/load.h"
#include "support/text.h"

namespace archdiff::load {

std::string quote(std::string_view name) {
  return "'" + shorten(name, 120) + "'";
}

void refuse_too_many(std::size_t limit, std::string_view things) {
  throw Refusal(fmt::format("has more {} than the limit of {}", things, limit),
                "Split the model into sub-models.");
}

Refusal nested_too_deep() {
  return Refusal(fmt::format("nests deeper than the limit of {} subgraphs", kMaxNesting),
                 "Flatten its control flow.");
}

bool is_lfs_pointer(std::string_view content) {
  return content.starts_with(kLfsPointerStart);
}

}  // namespace archdiff::load
