#include "match/growth.h"

#include <algorithm>

#include "match/bodies.h"

namespace archdiff::match {
namespace {

using Kind = Vertex::Kind;

/// Of a larger group of rivals nothing is proposed: its members are reached by other edges, or
/// found by their hashes.
constexpr std::size_t kMaxGroup = 16;
/// How many added or removed nodes in a row growth steps over.
constexpr int kMaxStride = 3;
/// For each node stepped over. More than the step can gain by leaving an edit behind, or growth
/// would leap along any chain of like nodes.
constexpr int kStridePenalty = 8;

int after_waiting(int rank) {
  return std::max(rank / 4, 1);
}

void add_once(std::vector<VertexId>& vertices, VertexId vertex) {
  if (!std::ranges::contains(vertices, vertex)) vertices.push_back(vertex);
}

}  // namespace

void Growth::open(Pair bodies) {
  unopened_.push_back(bodies);
  settle();
}

void Growth::commit(Pair pair) {
  join(pair);
  settle();
}

void Growth::join(Pair pair) {
  pairing_.join(pair);
  unseen_.push_back(pair);
  const Vertex& base = pairing_.base()[pair.base];
  const Vertex& head = pairing_.head()[pair.head];
  if (base.kind != Kind::Node || base.nest_bound == pair.base || base.op != head.op) return;
  for (const Pair bodies : align_bodies(pairing_, pairing_.base().model->nodes[base.id].attributes,
                                        pairing_.head().model->nodes[head.id].attributes)) {
    unopened_.push_back(bodies);
  }
}

// All that is certain is paired before anything is proposed.
void Growth::settle() {
  while (!unopened_.empty()) {
    const Pair bodies = unopened_.back();
    unopened_.pop_back();
    pairing_.join(bodies);
    const Vertices members{pairing_.base().members(bodies.base),
                           pairing_.head().members(bodies.head)};
    pair_ports(members);
    const auto join_unique = [&](auto key) {
      const auto node_key = [&](Side side, VertexId vertex) -> Hash {
        return pairing_.flow(side)[vertex].kind == Kind::Node ? key(side, vertex) : 0;
      };
      for_each_bucket(pairing_, members, node_key, [&](const Vertices& bucket) {
        if (is_one_to_one(bucket)) join({bucket.base.front(), bucket.head.front()});
      });
    };
    join_unique([&](Side side, VertexId vertex) { return pairing_.signature(side, vertex).role; });
    join_unique([&](Side side, VertexId vertex) {
      const Vertex& node = pairing_.flow(side)[vertex];
      return node.weights_survive ? mix(node.op, node.weights) : 0;
    });
  }
  for (const Pair pair : unseen_) look_around(pair);
  unseen_.clear();
}

// A port's label is its name or its position. Where the other side has more or fewer ports,
// positions say little, and growth finds out which is which.
void Growth::pair_ports(const Vertices& members) {
  for (const Kind kind : {Kind::Input, Kind::Output}) {
    Vertices ports;
    for (const Side side : kSides) {
      std::ranges::copy_if(members[side], std::back_inserter(ports[side]), [&](VertexId vertex) {
        return pairing_.flow(side)[vertex].kind == kind;
      });
    }
    const auto key = [&](Side side, VertexId vertex) -> Hash {
      const Vertex& port = pairing_.flow(side)[vertex];
      const bool by_position = ports.base.size() == ports.head.size() && !port.is_named;
      return (port.is_named && port.attributes != 0) || by_position ? port.label : 0;
    };
    for_each_bucket(pairing_, ports, key, [&](const Vertices& bucket) {
      zip_unpaired(pairing_, bucket, [&](Pair pair) { join(pair); });
    });
  }
}

int Growth::rank(const Proposal& proposal) {
  pairing_.spend(1);
  int points = score(pairing_, proposal.pair, ranking_.trust);
  if (points == 0) return 0;
  points -= proposal.penalty;
  if (ranking_.noise > 0) {
    Hash hash = ranking_.salt;
    for (const Side side : kSides) {
      const Signature& signature = pairing_.signature(side, proposal.pair[side]);
      hash = mix(hash, signature.upstream.labels[2], signature.downstream.labels[2]);
    }
    points += static_cast<int>(hash % ranking_.noise) - (ranking_.noise / 2);
  }
  return std::clamp(proposal.waits ? after_waiting(points) : points, 1, kMaxScore);
}

void Growth::enqueue(const Proposal& proposal, int rank) {
  if (rank == 0) return;
  queue_[rank].push_back(proposal);
  top_rank_ = std::max(top_rank_, rank);
}

void Growth::propose(Pair pair) {
  if (pairing_.can_join(pair)) enqueue({pair}, rank({pair}));
}

void Growth::grow(int least) {
  while (top_rank_ >= least) {
    std::vector<Proposal>& best = queue_[top_rank_];
    if (best.empty()) {
      --top_rank_;
      continue;
    }
    const Proposal proposal = best.back();
    best.pop_back();
    if (!pairing_.can_join(proposal.pair)) continue;
    if (const int now = rank(proposal); now < top_rank_) {
      enqueue(proposal, now);
    } else {
      commit(proposal.pair);
    }
  }
}

void Growth::drop_proposals() {
  for (; top_rank_ > 0; --top_rank_) queue_[top_rank_].clear();
}

void Growth::look_around(Pair pair) {
  if (!propose_producers(pair)) propose_further(pair, Direction::Upstream);
  if (!propose_readers(pair)) propose_further(pair, Direction::Downstream);
}

/// Whether the pair is so like that nothing further on needs a look.
bool Growth::is_convincing(Pair pair, Direction direction) const {
  const auto neighbourhood =
      direction == Direction::Upstream ? &Signature::upstream : &Signature::downstream;
  const Neighbourhood& base = pairing_.signature(Side::Base, pair.base).*neighbourhood;
  const Neighbourhood& head = pairing_.signature(Side::Head, pair.head).*neighbourhood;
  return pairing_.base()[pair.base].label == pairing_.head()[pair.head].label &&
         base.steps_shared(head) >= 3;
}

bool Growth::propose_producers(Pair pair) {
  const auto base = pairing_.base().inputs(pair.base);
  const auto head = pairing_.head().inputs(pair.head);
  const std::size_t shared = std::min(base.size(), head.size());
  bool convinced = base.size() == head.size();
  const auto propose_slots = [&](const Operand& from_base, const Operand& from_head) {
    if (pairing_.agree(from_base, from_head) || (!from_base.is_live() && !from_head.is_live()))
      return;
    const Pair producers{from_base.from, from_head.from};
    const bool live = from_base.is_live() && from_head.is_live();
    if (live) propose(producers);
    convinced = convinced && live && is_convincing(producers, Direction::Upstream);
  };
  pairing_.spend(shared / 8);
  for (std::size_t slot = 0; slot < shared; ++slot) {
    propose_slots(base[slot], head[slot]);
    // A list that grew in the middle lines up from its end.
    if (base.size() != head.size())
      propose_slots(base[base.size() - 1 - slot], head[head.size() - 1 - slot]);
  }
  return convinced;
}

bool Growth::propose_readers(Pair pair) {
  for (const Side side : kSides) {
    group_[side].clear();
    const auto readers = pairing_.flow(side).readers(pair[side]);
    pairing_.spend(readers.size() / 8);
    for (const Reader& reader : readers) {
      if (pairing_.is_unpaired(side, reader.to)) add_once(group_[side], reader.to);
      if (group_[side].size() > kMaxGroup) return true;
    }
    if (group_[side].empty()) return true;
    strides_[side].assign(group_[side].size(), 0);
  }
  return propose_best_of_group(Direction::Downstream) ==
         std::max(group_.base.size(), group_.head.size());
}

void Growth::propose_further(Pair pair, Direction direction) {
  if (!pairing_.has_budget()) return;
  for (const Side side : kSides) {
    const Flow& flow = pairing_.flow(side);
    std::vector<VertexId>& found = group_[side];
    found.clear();
    const auto visit = [&](VertexId vertex) {
      if (vertex != kNone && found.size() < kMaxGroup && pairing_.is_unpaired(side, vertex))
        add_once(found, vertex);
    };
    const auto visit_neighbours = [&](VertexId vertex) {
      if (direction == Direction::Upstream) {
        pairing_.spend(flow.inputs(vertex).size() / 8);
        for (const Operand& input : flow.inputs(vertex)) visit(input.from);
      } else {
        pairing_.spend(flow.readers(vertex).size() / 8);
        for (const Reader& reader : flow.readers(vertex)) visit(reader.to);
      }
    };
    visit_neighbours(pair[side]);
    strides_[side].assign(found.size(), 0);
    std::size_t next = 0;
    for (int stride = 1; stride <= kMaxStride; ++stride) {
      for (const std::size_t end = found.size(); next < end; ++next) visit_neighbours(found[next]);
      strides_[side].resize(found.size(), stride);
    }
    if (found.empty()) return;
  }
  propose_best_of_group(direction);
}

/// Proposes each vertex's best partners in the group; unless two are each other's only best, the
/// proposal waits. Returns how many proposals are convincing.
std::size_t Growth::propose_best_of_group(Direction direction) {
  struct Best {
    int rank = 0;
    int count = 0;

    void offer(int offered) {
      if (offered > rank) *this = {offered, 0};
      if (offered == rank) ++count;
    }
  };
  const auto proposal_at = [&](std::size_t row, std::size_t column) {
    return Proposal{{group_.base[row], group_.head[column]},
                    kStridePenalty * (strides_.base[row] + strides_.head[column])};
  };
  Sides<std::array<Best, kMaxGroup>> best;
  ranks_.clear();
  for (std::size_t row = 0; row < group_.base.size(); ++row) {
    for (std::size_t column = 0; column < group_.head.size(); ++column) {
      const Proposal proposal = proposal_at(row, column);
      ranks_.push_back(pairing_.can_join(proposal.pair) ? rank(proposal) : 0);
      best.base[row].offer(ranks_.back());
      best.head[column].offer(ranks_.back());
    }
  }
  std::size_t convincing = 0;
  for (std::size_t cell = 0; cell < ranks_.size(); ++cell) {
    const std::size_t row = cell / group_.head.size();
    const std::size_t column = cell % group_.head.size();
    const int ranked = ranks_[cell];
    if (ranked == 0 || ranked < std::min(best.base[row].rank, best.head[column].rank)) continue;
    Proposal proposal = proposal_at(row, column);
    proposal.waits = ranked < std::max(best.base[row].rank, best.head[column].rank) ||
                     best.base[row].count > 1 || best.head[column].count > 1;
    enqueue(proposal, proposal.waits ? after_waiting(ranked) : ranked);
    convincing += !proposal.waits && is_convincing(proposal.pair, direction) ? 1 : 0;
  }
  return convincing;
}

}  // namespace archdiff::match
