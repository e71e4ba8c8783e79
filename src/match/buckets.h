#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "match/pairing.h"
#include "support/parallel.h"

namespace archdiff::match {

using Vertices = Sides<std::vector<VertexId>>;

/// Laid out as one number of 128 bits, whose upper half is the key.
struct alignas(16) Keyed {
  std::uint64_t vertex = 0;
  Hash key = 0;
};

/// Those with one key stand in the order of their vertices.
void sort_by_key(std::span<Keyed> entries);

/// Groups the unpaired ones of `vertices` by `key(side, vertex)`, where 0 leaves a vertex out.
/// `key` changes nothing, since both sides may call it at once.
/// Calls `visit` with each group that has members on both sides, which are in dataflow order.
template <typename Key, typename Visit>
void for_each_bucket(Pairing& pairing, const Vertices& vertices, Key key, Visit visit) {
  constexpr std::size_t kWorthAThread = 4'000;
  Sides<std::vector<Keyed>> entries;
  for_each_side(vertices.base.size() < kWorthAThread ? 1 : pairing.threads(), [&](Side side) {
    std::vector<Keyed> keyed;
    keyed.reserve(vertices[side].size());
    for (const VertexId vertex : vertices[side]) {
      if (!pairing.is_unpaired(side, vertex)) continue;
      if (const Hash hash = key(side, vertex); hash != 0) keyed.push_back({vertex, hash});
    }
    sort_by_key(keyed);
    entries[side] = std::move(keyed);
  });
  pairing.spend(vertices.base.size() + (entries.base.empty() ? 0 : vertices.head.size()));

  Sides<std::size_t> next;
  Vertices bucket;
  while (next.base < entries.base.size() && next.head < entries.head.size()) {
    const Hash hash = std::min(entries.base[next.base].key, entries.head[next.head].key);
    for (const Side side : kSides) {
      bucket[side].clear();
      for (; next[side] < entries[side].size() && entries[side][next[side]].key == hash;
           ++next[side]) {
        bucket[side].push_back(static_cast<VertexId>(entries[side][next[side]].vertex));
      }
    }
    if (!bucket.base.empty() && !bucket.head.empty()) visit(std::as_const(bucket));
  }
}

inline bool is_one_to_one(const Vertices& bucket) {
  return bucket.base.size() == 1 && bucket.head.size() == 1;
}

/// Calls `visit` with the first unpaired vertex of each side, then the next two, and so on.
template <typename Visit>
void zip_unpaired(const Pairing& pairing, const Vertices& bucket, Visit visit) {
  for (Sides<std::size_t> next;; ++next.base, ++next.head) {
    for (const Side side : kSides) {
      while (next[side] < bucket[side].size() &&
             !pairing.is_unpaired(side, bucket[side][next[side]]))
        ++next[side];
      if (next[side] == bucket[side].size()) return;
    }
    visit(Pair{bucket.base[next.base], bucket.head[next.head]});
  }
}

/// A key that vertices share only if they may be paired: their kind and their pair of graphs.
/// 0 if the vertex lies in a graph that has no partner.
inline Hash place_key(const Pairing& pairing, Side side, VertexId vertex) {
  const Vertex& placed = pairing.flow(side)[vertex];
  if (placed.kind == Vertex::Kind::Body || pairing.is_unpaired(side, placed.body)) return 0;
  return mix(pairing.pair_of(side, placed.body).base, std::to_underlying(placed.kind)) | 1U;
}

}  // namespace archdiff::match
