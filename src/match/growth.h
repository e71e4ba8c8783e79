#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "match/buckets.h"
#include "match/evidence.h"
#include "match/pairing.h"

namespace archdiff::match {

/// Spreads pairs along edges, best evidence first. Each new pair proposes its neighbours, and a
/// proposal is scored again when its turn comes, since pairs made meanwhile may speak against it.
class Growth {
 public:
  explicit Growth(Pairing& pairing) : pairing_(pairing) {}

  /// Pairs two graphs, their ports, and the nodes in them that cannot be mistaken.
  void open(Pair bodies);
  /// Pairs two vertices, and the subgraphs that they own.
  void commit(Pair pair);
  void propose(Pair pair);
  /// Proposes the unpaired neighbours of a pair.
  void look_around(Pair pair);
  /// Takes proposals until none scores `least` or more.
  void grow(int least = 1);
  void drop_proposals();

  /// How proposals are ranked. Repair varies it to get another result from the same region.
  struct Ranking {
    Trust trust = Trust::Surroundings;
    /// Up to so many points are added or taken. They depend on `salt` and on the pair's
    /// surroundings, so that places that look alike are treated alike.
    int noise = 0;
    Hash salt = 0;
  };
  void set_ranking(const Ranking& ranking) { ranking_ = ranking; }

 private:
  struct Proposal {
    Pair pair;
    int penalty = 0;     // in points
    bool waits = false;  // it had an equal rival, so everything else goes first
  };
  enum class Direction : std::uint8_t { Upstream, Downstream };

  void join(Pair pair);
  void pair_ports(const Vertices& members);
  void settle();
  int rank(const Proposal& proposal);
  void enqueue(const Proposal& proposal, int rank);
  bool propose_producers(Pair pair);
  bool propose_readers(Pair pair);
  void propose_further(Pair pair, Direction direction);
  std::size_t propose_best_of_group(Direction direction);
  bool is_convincing(Pair pair, Direction direction) const;

  Pairing& pairing_;
  std::array<std::vector<Proposal>, kMaxScore + 1> queue_;  // by rank, last in first out
  int top_rank_ = 0;
  std::vector<Pair> unopened_;  // bodies
  std::vector<Pair> unseen_;    // pairs whose neighbours are not proposed yet
  Ranking ranking_;
  Vertices group_;                   // scratch: rivals for each other
  Sides<std::vector<int>> strides_;  // scratch: the unpaired vertices stepped over to reach each
  std::vector<int> ranks_;           // scratch
};

}  // namespace archdiff::match
