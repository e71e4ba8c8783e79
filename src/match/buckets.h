#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "match/pairing.h"

namespace archdiff::match {

using Vertices = Sides<std::vector<VertexId>>;

/// Groups the unpaired ones of `vertices` by `key(side, vertex)`, where 0 leaves a vertex out.
/// Calls `visit` with each group that has members on both sides, which are in dataflow order.
template <typename Key, typename Visit>
void for_each_bucket(Pairing& pairing, const Vertices& vertices, Key key, Visit visit) {
  using Entry = std::pair<Hash, VertexId>;
  Sides<std::vector<Entry>> entries;
  for (const Side side : kSides) {
    pairing.spend(vertices[side].size());
    entries[side].reserve(vertices[side].size());
    for (const VertexId vertex : vertices[side]) {
      if (!pairing.is_unpaired(side, vertex)) continue;
      if (const Hash hash = key(side, vertex); hash != 0) entries[side].emplace_back(hash, vertex);
    }
    if (entries[side].empty()) return;
  }
  for (const Side side : kSides) std::ranges::sort(entries[side]);

  Sides<std::size_t> next;
  Vertices bucket;
  while (next.base < entries.base.size() && next.head < entries.head.size()) {
    const Hash hash = std::min(entries.base[next.base].first, entries.head[next.head].first);
    for (const Side side : kSides) {
      bucket[side].clear();
      for (; next[side] < entries[side].size() && entries[side][next[side]].first == hash;
           ++next[side]) {
        bucket[side].push_back(entries[side][next[side]].second);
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
