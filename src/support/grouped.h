#pragma once

#include <cstddef>
#include <map>
#include <utility>
#include <vector>

namespace archdiff {

/// A map that keeps its values in the order in which their keys first came.
template <typename Key, typename Value>
class Grouped {
 public:
  Value& operator[](Key key) {
    const auto [entry, is_new] = positions_.try_emplace(std::move(key), values_.size());
    if (is_new) values_.emplace_back();
    return values_[entry->second];
  }

  std::vector<Value> values() && { return std::move(values_); }

 private:
  std::map<Key, std::size_t> positions_;
  std::vector<Value> values_;
};

}  // namespace archdiff
