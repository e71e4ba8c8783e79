#pragma once

#include <cstddef>
#include <memory>
#include <memory_resource>
#include <ranges>
#include <span>
#include <string_view>
#include <type_traits>

namespace archdiff {

/// Holds many small lists and texts side by side, and frees them all at once. What it hands out
/// stays valid when the arena is moved.
class Arena {
 public:
  template <std::ranges::sized_range List, typename Item = std::ranges::range_value_t<List>>
    requires std::is_trivially_destructible_v<Item>
  std::span<Item> keep_list(List&& list) {
    const std::size_t size = std::ranges::size(list);
    if (size == 0) return {};
    const std::span kept(allocator().allocate_object<Item>(size), size);
    std::ranges::uninitialized_copy(list, kept);
    return kept;
  }

  template <typename Item>
  Item* keep(const Item& item) {
    return keep_list(std::span(&item, 1)).data();
  }

  std::string_view keep_text(std::string_view text) {
    if (text.empty()) return {};
    char* kept = allocator().allocate_object<char>(text.size());
    return {kept, text.copy(kept, text.size())};
  }

 private:
  std::pmr::polymorphic_allocator<> allocator() { return memory_.get(); }

  std::unique_ptr<std::pmr::monotonic_buffer_resource> memory_ =
      std::make_unique<std::pmr::monotonic_buffer_resource>();
};

}  // namespace archdiff
