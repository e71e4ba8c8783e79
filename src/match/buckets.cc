#include "match/buckets.h"

#include <hwy/contrib/sort/vqsort.h>

namespace archdiff::match {

void sort_by_key(std::span<Keyed> entries) {
  static_assert(sizeof(Keyed) == sizeof(hwy::uint128_t));
  hwy::VQSort(reinterpret_cast<hwy::uint128_t*>(entries.data()), entries.size(),
              hwy::SortAscending());
}

}  // namespace archdiff::match
