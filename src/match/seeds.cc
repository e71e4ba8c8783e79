#include "match/seeds.h"

#include <algorithm>
#include <map>

namespace archdiff::match {
namespace {

constexpr int kMaxRounds = 6;

class Seeder {
 public:
  Seeder(Pairing& pairing, Growth& growth, Vertices vertices)
      : pairing_(pairing), growth_(growth), unpaired_(std::move(vertices)) {}

  void run() {
    growth_.grow(kFairScore);
    for (int round = 0; round < kMaxRounds && forget_paired(); ++round) {
      for (const std::size_t steps : {Neighbourhood::kSteps, Neighbourhood::kSteps / 2}) {
        seed_unique([&](Side side, VertexId vertex) {
          const Signature& signature = pairing_.signature(side, vertex);
          return mix(signature.upstream.labels[steps - 1], signature.downstream.labels[steps - 1]);
        });
      }
      // True twins are interchangeable, so any order will do, if each choice is followed through
      // before the next is made.
      seed_in_order(
          [&](Side side, VertexId vertex) { return pairing_.signature(side, vertex).role; });
      growth_.grow();
      seed_in_order([&](Side side, VertexId vertex) {
        return mix(paired_inputs(side, vertex),
                   pairing_.signature(side, vertex).downstream.labels[1]);
      });
      seed_in_order([&](Side side, VertexId vertex) { return paired_inputs(side, vertex); });
      growth_.grow();
    }
    growth_.grow();
  }

 private:
  /// False if there is nothing left to do, or the last round did nothing.
  bool forget_paired() {
    std::size_t forgotten = 0;
    for (const Side side : kSides) {
      forgotten += std::erase_if(
          unpaired_[side], [&](VertexId vertex) { return !pairing_.is_unpaired(side, vertex); });
    }
    return forgotten > 0 && !unpaired_.base.empty() && !unpaired_.head.empty();
  }

  /// Equal for two vertices that read the same pairs. A vertex that reads an unpaired one has its
  /// own.
  Hash paired_inputs(Side side, VertexId vertex) const {
    Hash hash = 0;
    for (const Operand& input : pairing_.flow(side).inputs(vertex)) {
      if (!input.is_live()) continue;
      if (pairing_.is_unpaired(side, input.from)) return mix(std::to_underlying(side), vertex);
      hash = mix(hash, pairing_.pair_of(side, input.from).base, input.from_slot);
    }
    return hash;
  }

  template <typename Key, typename Visit>
  void for_each_alike(Key key, Visit visit) {
    const auto full_key = [&](Side side, VertexId vertex) -> Hash {
      const Vertex& placed = pairing_.flow(side)[vertex];
      const Hash place = place_key(pairing_, side, vertex);
      // Only its name tells one unread input from another.
      const bool is_unread_input =
          placed.kind == Vertex::Kind::Input && pairing_.flow(side).readers(vertex).empty();
      if (place == 0 || placed.is_named || is_unread_input) return 0;
      return mix(place, placed.label, placed.weights_survive ? placed.weights : 0,
                 key(side, vertex));
    };
    for_each_bucket(pairing_, unpaired_, full_key, visit);
  }

  template <typename Key>
  void seed_unique(Key key) {
    for_each_alike(key, [&](const Vertices& bucket) {
      if (is_one_to_one(bucket)) growth_.propose({bucket.base.front(), bucket.head.front()});
    });
    growth_.grow(kFairScore);
  }

  template <typename Key>
  void seed_in_order(Key key) {
    for_each_alike(key, [&](const Vertices& bucket) {
      zip_unpaired(pairing_, bucket, [&](Pair pair) {
        growth_.propose(pair);
        growth_.grow(kFairScore);
      });
    });
  }

  Pairing& pairing_;
  Growth& growth_;
  Vertices unpaired_;
};

}  // namespace

void grow_with_seeds(Pairing& pairing, Growth& growth, Vertices vertices) {
  Seeder(pairing, growth, std::move(vertices)).run();
}

void seed_repeats(Pairing& pairing, Growth& growth, const Vertices& vertices) {
  const auto label = [&](Side side, VertexId vertex) -> Hash {
    const Hash place = place_key(pairing, side, vertex);
    const Vertex& node = pairing.flow(side)[vertex];
    return place == 0 || node.kind != Vertex::Kind::Node ? 0 : mix(place, node.label);
  };
  const auto counts_of = [](const Vertices& bucket) {
    return std::pair(bucket.base.size(), bucket.head.size());
  };
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> labels;
  for_each_bucket(pairing, vertices, label,
                  [&](const Vertices& bucket) { ++labels[counts_of(bucket)]; });
  if (labels.empty()) return;
  const auto layers =
      std::ranges::max_element(labels, {}, [](const auto& entry) { return entry.second; })->first;

  for_each_bucket(pairing, vertices, label, [&](const Vertices& bucket) {
    if (bucket.base.size() != bucket.head.size() && counts_of(bucket) != layers) return;
    zip_unpaired(pairing, bucket, [&](Pair pair) { growth.commit(pair); });
  });
}

}  // namespace archdiff::match
