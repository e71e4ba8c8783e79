#include "diff/ports.h"

#include <algorithm>

#include "diff/describe.h"
#include "diff/symbols.h"

namespace archdiff::diff {
namespace {

/// A port's positions; kNone on a side that lacks it.
struct PortPair {
  bool is_input = true;
  Ids positions;
  bool moved = false;

  bool on_both_sides() const { return positions.base != kNone && positions.head != kNone; }
};

/// Marks the fewest ports whose moving explains the new order: all but a longest run of ascending
/// base positions. `pairs` are in head's order.
void mark_moved(std::span<PortPair> pairs) {
  std::vector<std::size_t> ends;  // [n]: the lowest end of an ascending run of n + 1
  std::vector<std::size_t> previous(pairs.size(), kNone);
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    if (!pairs[i].on_both_sides()) continue;
    pairs[i].moved = true;
    const auto place =
        std::ranges::lower_bound(ends, pairs[i].positions.base, {},
                                 [&](std::size_t end) { return pairs[end].positions.base; });
    if (place != ends.begin()) previous[i] = *std::prev(place);
    if (place == ends.end()) {
      ends.push_back(i);
    } else {
      *place = i;
    }
  }
  for (std::size_t i = ends.empty() ? kNone : ends.back(); i != kNone; i = previous[i])
    pairs[i].moved = false;
}

class PortComparison {
 public:
  PortComparison(const MatchedModels& models, Ids graphs)
      : models_(models), graphs_(graphs), is_main_(graphs.head == graph::kMainGraph) {
    add_pairs(true);
    add_pairs(false);
    for (const PortPair& pair : pairs_)
      types_.push_back({type_of(pair, Side::Base), type_of(pair, Side::Head)});
  }

  std::span<const TypePair> types() const { return types_; }

  std::vector<Change> run(const SymbolRenaming& renaming, Wiring& wiring,
                          TensorPairs& tensors) const {
    std::vector<Change> changes;
    for (std::size_t i = 0; i < pairs_.size(); ++i) {
      const PortPair& pair = pairs_[i];
      if (std::vector<Detail> details = details_of(pair, types_[i], renaming); !details.empty()) {
        changes.push_back(record(Kind::InterfaceChange, pair, std::move(details)));
      }
      if (!pair.on_both_sides()) continue;
      const Ids values{port(pair, Side::Base).value, port(pair, Side::Head).value};
      if (pair.is_input) {
        if (is_overridable(pair, Side::Base) && is_overridable(pair, Side::Head))
          tensors.add(values, {kNone, kNone});
      } else if (!wiring.reads_same(values, {kNone, kNone})) {
        changes.push_back(record(Kind::ChangedConnectivity, pair,
                                 {{"source", source_text(models_.base, values.base),
                                   source_text(models_.head, values.head)}}));
      }
    }
    return changes;
  }

 private:
  const std::vector<graph::Port>& ports(bool is_input, Side side) const {
    const graph::Graph& graph = models_[side].graphs[graphs_[side]];
    return is_input ? graph.inputs : graph.outputs;
  }
  const graph::Port& port(const PortPair& pair, Side side) const {
    return ports(pair.is_input, side)[pair.positions[side]];
  }
  const graph::Value& value(const PortPair& pair, Side side) const {
    return models_[side].values[port(pair, side).value];
  }
  bool is_overridable(const PortPair& pair, Side side) const {
    return pair.is_input && value(pair, side).tensor != kNone;
  }

  std::uint32_t partner(bool is_input, Side side, std::uint32_t position) const {
    if (!is_input) return models_.matching.outputs[side][graphs_[side]][position];
    const graph::ValueId other = models_.matching.values[side][ports(true, side)[position].value];
    return other == kNone ? kNone : models_[opposite(side)].values[other].slot;
  }

  void add_pairs(bool is_input) {
    const std::size_t first = pairs_.size();
    for (std::uint32_t position = 0; position < ports(is_input, Side::Base).size(); ++position) {
      if (partner(is_input, Side::Base, position) == kNone)
        pairs_.push_back({is_input, {position, kNone}});
    }
    for (std::uint32_t position = 0; position < ports(is_input, Side::Head).size(); ++position) {
      pairs_.push_back({is_input, {partner(is_input, Side::Head, position), position}});
    }
    mark_moved(std::span(pairs_).subspan(first));
  }

  graph::Type type_of(const PortPair& pair, Side side) const {
    if (pair.positions[side] == kNone) return {};
    const graph::TypeId declared = port(pair, side).type;
    graph::Type type = declared == kNone ? graph::Type{} : models_[side].types[declared];
    const auto& inferred = models_.options.inferred_outputs[side];
    const bool holds_tensors =
        type.containers.empty() || type.containers == std::vector<std::string>{"sequence"};
    if (is_main_ && !pair.is_input && holds_tensors && pair.positions[side] < inferred.size() &&
        inferred[pair.positions[side]] != graph::DataType::Undefined) {
      type.element = inferred[pair.positions[side]];
    }
    return type;
  }

  std::vector<Detail> details_of(const PortPair& pair, const TypePair& types,
                                 const SymbolRenaming& renaming) const {
    std::vector<Detail> details;
    if (!pair.on_both_sides()) {
      const Side side = pair.positions.base == kNone ? Side::Head : Side::Base;
      on_side(details.emplace_back("type"), side) = to_string(types[side]);
      if (is_overridable(pair, side)) on_side(details.emplace_back("overridable"), side) = "yes";
      return details;
    }
    const std::string& base_name = value(pair, Side::Base).name;
    const std::string& head_name = value(pair, Side::Head).name;
    if (is_main_ && !models_.options.ignore_port_names && base_name != head_name)
      details.push_back({"name", base_name, head_name});
    if (!renaming.same_type(types, !is_main_))
      details.push_back({"type", to_string(types.base), to_string(types.head)});
    if (pair.moved)
      details.push_back(
          {"position", std::to_string(pair.positions.base), std::to_string(pair.positions.head)});
    if (const bool was = is_overridable(pair, Side::Base);
        was != is_overridable(pair, Side::Head)) {
      details.push_back({"overridable", was ? "yes" : "no", was ? "no" : "yes"});
    }
    return details;
  }

  Change record(Kind kind, const PortPair& pair, std::vector<Detail> details) const {
    const Side side = pair.positions.head == kNone ? Side::Base : Side::Head;
    return {.kind = kind,
            .severity =
                is_main_ && kind == Kind::InterfaceChange ? Severity::Major : Severity::Moderate,
            .port = PortRef{value(pair, side).name, pair.is_input},
            .details = std::move(details)};
  }

  const MatchedModels& models_;
  Ids graphs_;
  bool is_main_;
  std::vector<PortPair> pairs_;
  std::vector<TypePair> types_;
};

}  // namespace

std::vector<Change> Ports::compare(Ids graphs) {
  const PortComparison comparison(models_, graphs);
  const bool shares_symbols = main_renaming_ && models_.head.graphs[graphs.head].function == kNone;
  const SymbolRenaming renaming(comparison.types(), shares_symbols ? &*main_renaming_ : nullptr);
  if (graphs.head == graph::kMainGraph) main_renaming_ = renaming;
  return comparison.run(renaming, wiring_, tensors_);
}

}  // namespace archdiff::diff
