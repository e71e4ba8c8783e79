#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace archdiff::load {

/// Things numbered from 0, each with the things that it needs.
class Dependencies {
 public:
  /// Starts the next thing.
  void add_item() { starts_.push_back(static_cast<std::uint32_t>(needs_.size())); }
  /// Of the last thing added.
  void add_need(std::uint32_t item) { needs_.push_back(item); }

  /// Every thing after those that it needs; things already in order stay so. A cycle is refused as
  /// "has a cycle {where}: A → B → A", where each needs the next.
  std::vector<std::uint32_t> order(std::string_view where,
                                   const std::function<std::string(std::uint32_t)>& name) const;

 private:
  std::vector<std::uint32_t> starts_;
  std::vector<std::uint32_t> needs_;
};

}  // namespace archdiff::load
