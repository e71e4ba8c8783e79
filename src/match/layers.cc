// Among layers that look alike, any run of nodes as long as one layer may count as the new one:
//
//   base   a0 b0 a1 b1          head   a0 [b0 a1] b1 a2 b2    as short a report as
//                                      a0 b0 a1 b1 [a2 b2]    and harder to read
//
// Module names break that tie. A layer keeps its number, unless its weights have gone to another.
#include "match/layers.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <string>
#include <unordered_map>

#include "graph/dotted_name.h"
#include "match/cost.h"
#include "match/seeds.h"

namespace archdiff::match {
namespace {

using graph::DottedName;

/// Those of one side. Many nodes share one, so each is kept once.
struct Modules {
  std::vector<std::string> names{""};
  std::vector<std::uint32_t> numbers;  // by vertex, in `names`

  const std::string& of(VertexId vertex) const { return names[numbers[vertex]]; }
};

class LayerAligner {
 public:
  LayerAligner(Pairing& pairing, Growth& growth, const Vertices& vertices)
      : pairing_(pairing), growth_(growth), vertices_(vertices) {
    for (const Side side : kSides) modules_[side] = find_modules(side);
  }

  /// Numbers follow the weights, or else whatever most nodes did.
  void run() {
    for (const bool by_weights : {true, false}) {
      if (align(renumbered(by_weights))) return;
    }
  }

 private:
  /// Nodes with subgraphs, and those in them, stay as they are.
  bool is_free(Side side, VertexId vertex) const {
    const Flow& flow = pairing_.flow(side);
    return flow[vertex].kind == Vertex::Kind::Node && flow[vertex].nest_bound == vertex &&
           flow[vertex].body == flow.body_of_graph[graph::kMainGraph];
  }

  Modules find_modules(Side side) const {
    const Flow& flow = pairing_.flow(side);
    Modules modules{.numbers = std::vector<std::uint32_t>(flow.size())};
    std::unordered_map<std::string, std::uint32_t> known{{"", 0}};
    for (const VertexId vertex : vertices_[side]) {
      if (!is_free(side, vertex)) continue;
      const auto [entry, is_new] =
          known.try_emplace(module_path(*flow.model, flow[vertex].id), modules.names.size());
      if (is_new) modules.names.push_back(entry->first);
      modules.numbers[vertex] = entry->second;
    }
    return modules;
  }

  auto pairs() const {
    return vertices_.base | std::views::filter([&](VertexId vertex) {
             return is_free(Side::Base, vertex) && !pairing_.is_unpaired(Side::Base, vertex);
           }) |
           std::views::transform([&](VertexId base) { return pairing_.pair_of(Side::Base, base); });
  }

  /// Base's modules as head would call them.
  Modules renumbered(bool by_weights) const {
    std::map<std::string_view, std::map<std::string_view, std::size_t>> votes;
    for (const Pair pair : pairs()) {
      const Hash weights = pairing_.base()[pair.base].weights;
      if (by_weights && (weights == 0 || weights != pairing_.head()[pair.head].weights)) continue;
      for (const auto [was, now] :
           std::views::zip(DottedName(modules_.base.of(pair.base)).layers(),
                           DottedName(modules_.head.of(pair.head)).layers()))
        ++votes[was][now];
    }
    Modules wanted = modules_.base;
    for (auto&& [module, name] : std::views::zip(modules_.base.names, wanted.names)) {
      for (const std::string_view layer : DottedName(module).layers()) {
        const auto found = votes.find(layer);
        if (found == votes.end()) break;
        const auto most = std::ranges::max_element(found->second, {},
                                                   [](const auto& vote) { return vote.second; });
        name = std::string(most->first) + module.substr(layer.size());
      }
    }
    return wanted;
  }

  /// False if that would cost more.
  bool align(const Modules& wanted) {
    const auto is_astray = [&](Pair pair) {
      const std::string& has = modules_.head.of(pair.head);
      const std::string& due = wanted.of(pair.base);
      return has != due && DottedName(has).without_numbers() == DottedName(due).without_numbers();
    };
    if (std::ranges::none_of(pairs(), is_astray)) return true;

    pairing_.begin_trial();
    for (const Pair pair : pairs() | std::ranges::to<std::vector>()) pairing_.unpair(pair);
    const auto key = [&](Side side, VertexId vertex) -> Hash {
      const std::string& module = (side == Side::Base ? wanted : modules_.head).of(vertex);
      return module.empty() ? 0 : mix(hash_bytes(module), pairing_.flow(side)[vertex].label);
    };
    for_each_bucket(pairing_, vertices_, key, [&](const Vertices& bucket) {
      if (bucket.base.size() == bucket.head.size())
        zip_unpaired(pairing_, bucket, [&](Pair pair) { pairing_.join(pair); });
    });
    for (const VertexId vertex : vertices_.base) {
      if (!pairing_.is_unpaired(Side::Base, vertex))
        growth_.look_around(pairing_.pair_of(Side::Base, vertex));
    }
    grow_with_seeds(pairing_, growth_, vertices_);
    growth_.drop_proposals();
    return Cost(pairing_).keep_unless_dearer();
  }

  Pairing& pairing_;
  Growth& growth_;
  const Vertices& vertices_;
  Sides<Modules> modules_;
};

}  // namespace

void align_layers(Pairing& pairing, Growth& growth, const Vertices& vertices) {
  // With as many nodes on each side, no layer came or went.
  if (vertices.base.size() != vertices.head.size() && pairing.has_budget())
    LayerAligner(pairing, growth, vertices).run();
}

}  // namespace archdiff::match
