#pragma once

#include <cstddef>
#include <memory>

#include <sys/mman.h>

namespace archdiff {

/// Reserves room for a table that will be filled, in huge pages where Linux grants them. Faulting
/// in small ones was a fifth of a large diff.
template <typename Table>
void reserve_table(Table& table, std::size_t count) {
  constexpr std::size_t kHugePage = std::size_t{2} << 20U;
  table.reserve(count);
  void* start = table.data();
  std::size_t bytes = count * sizeof(typename Table::value_type);
  if (std::align(kHugePage, kHugePage, start, bytes) != nullptr)
    ::madvise(start, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
}

}  // namespace archdiff
