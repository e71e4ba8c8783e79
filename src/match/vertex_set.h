#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "match/pairing.h"

namespace archdiff::match {

/// A set of vertices of both sides that is emptied in constant time.
class VertexSet {
 public:
  explicit VertexSet(const Pairing& pairing) {
    for (const Side side : kSides) stamps_[side].resize(pairing.flow(side).size());
  }

  void clear() { ++epoch_; }
  bool contains(Side side, VertexId vertex) const { return stamps_[side][vertex] == epoch_; }
  /// False if it was there already.
  bool insert(Side side, VertexId vertex) {
    return std::exchange(stamps_[side][vertex], epoch_) != epoch_;
  }

 private:
  Sides<std::vector<std::uint32_t>> stamps_;
  std::uint32_t epoch_ = 1;
};

}  // namespace archdiff::match
