#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "diff/matched_models.h"

namespace archdiff::diff {

struct PlacedChange {
  graph::GraphId graph = kNone;  // head's
  Change change;
};

/// Constants have no partners of their own: two are the same constant if a pair of nodes or
/// outputs reads them in the same slot. This gathers such pairs, then compares each once.
class TensorPairs {
 public:
  explicit TensorPairs(const MatchedModels& models)
      : models_(models), first_pair_of_(models[Side::Head].values.size(), kNone) {}

  /// `readers` are nodes, or kNone.
  void add(Ids values, Ids readers);

  /// `graphs` are all the compared ones: what nothing reads in them is compared too.
  std::vector<PlacedChange> compare(const std::vector<Ids>& graphs);

  /// After compare(): all pairs, with likely partners for the constants that no reader paired.
  std::vector<TensorPair> pairs() &&;

 private:
  const graph::Tensor& tensor(Side side, graph::ValueId value) const;
  std::string name_of(const TensorPair& pair, Side side) const;
  bool are_weights(const TensorPair& pair) const;
  void compare_values();
  void find_sharing();
  void measure_movement();
  std::vector<Detail> details_of(const TensorPair& pair) const;
  Change record_of(const TensorPair& pair, std::vector<Detail> details) const;

  const MatchedModels& models_;
  std::vector<TensorPair> pairs_;
  std::vector<std::uint32_t> first_pair_of_;  // by head's value, which seldom has a second
  std::map<std::pair<graph::ValueId, graph::ValueId>, std::uint32_t> further_pairs_;
};

}  // namespace archdiff::diff
