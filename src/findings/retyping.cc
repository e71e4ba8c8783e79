#include "findings/retyping.h"

#include <algorithm>
#include <ranges>

#include "report/wording.h"

namespace archdiff::findings {

Phrase Retyping::dims_phrase() const {
  return report::listed(dims, 3, [](const Sides<graph::Dim>& dim) {
    return report::value_phrase(to_string(dim.base))
        .words(" → ")
        .append(report::value_phrase(to_string(dim.head)));
  });
}

std::optional<Retyping> retyping_of(const Record& record) {
  const diff::Detail* type = record.detail(Field::Type);
  if (type == nullptr || type->only_side()) return std::nullopt;
  const graph::Type& base = *type->get<graph::Type>(Side::Base);
  const graph::Type& head = *type->get<graph::Type>(Side::Head);
  if (!base.containers.empty() || !head.containers.empty()) return std::nullopt;

  Retyping result{.element = {base.element, head.element}, .same_shape = base.shape == head.shape};
  if (!base.shape || !head.shape || base.shape->size() != head.shape->size()) return result;
  for (const auto& [before, after] : std::views::zip(*base.shape, *head.shape)) {
    const Sides<graph::Dim> pair{before, after};
    if (before != after && !std::ranges::contains(result.dims, pair)) result.dims.push_back(pair);
  }
  return result;
}

}  // namespace archdiff::findings
