#include "diff/ports.h"

#include <algorithm>

#include "diff/describe.h"
#include "diff/symbols.h"

namespace archdiff::diff {
namespace {

struct ComparedPort {
  bool is_input = true;
  match::PortPair positions;
  bool moved = false;

  bool on_both_sides() const { return match::on_both_sides(positions); }
};

/// Marks the fewest ports whose moving explains the new order: all but a longest run of ascending
/// base positions. `pairs` are in head's order.
void mark_moved(std::span<ComparedPort> pairs) {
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
    for (const ComparedPort& pair : pairs_)
      types_.push_back({type_of(pair, Side::Base), type_of(pair, Side::Head)});
  }

  std::span<const TypePair> types() const { return types_; }
  std::size_t model_outputs() const {
    return is_main_ ? models_.matching.ports[graphs_.head].outputs.size() : 0;
  }

  std::vector<Change> run(const SymbolRenaming& renaming, Wiring& wiring,
                          TensorPairs& tensors) const {
    std::vector<Change> changes;
    for (std::size_t i = 0; i < pairs_.size(); ++i) {
      const ComparedPort& pair = pairs_[i];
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
                                 {source_detail(models_, Field::Source, values)}));
      }
    }
    return changes;
  }

 private:
  const std::vector<graph::Port>& ports(bool is_input, Side side) const {
    const graph::Graph& graph = models_[side].graphs[graphs_[side]];
    return is_input ? graph.inputs : graph.outputs;
  }
  const graph::Port& port(const ComparedPort& pair, Side side) const {
    return ports(pair.is_input, side)[pair.positions[side]];
  }
  const graph::Value& value(const ComparedPort& pair, Side side) const {
    return models_[side].values[port(pair, side).value];
  }
  bool is_overridable(const ComparedPort& pair, Side side) const {
    return pair.is_input && value(pair, side).tensor != kNone;
  }

  void add_pairs(bool is_input) {
    const std::size_t first = pairs_.size();
    const match::PortPairs& paired = models_.matching.ports[graphs_.head];
    for (const match::PortPair positions : is_input ? paired.inputs : paired.outputs)
      pairs_.push_back({is_input, positions});
    mark_moved(std::span(pairs_).subspan(first));
  }

  graph::Type type_of(const ComparedPort& pair, Side side) const {
    if (pair.positions[side] == kNone) return {};
    graph::Type type = models_[side].type_of(port(pair, side));
    const auto& inferred = models_.options.inferred_outputs[side];
    const bool holds_tensors =
        type.containers.empty() || type.containers == std::vector<std::string>{"sequence"};
    if (is_main_ && !pair.is_input && holds_tensors && pair.positions[side] < inferred.size() &&
        inferred[pair.positions[side]] != graph::DataType::Undefined) {
      type.element = inferred[pair.positions[side]];
    }
    return type;
  }

  std::vector<Detail> details_of(const ComparedPort& pair, const TypePair& types,
                                 const SymbolRenaming& renaming) const {
    std::vector<Detail> details;
    if (!pair.on_both_sides()) {
      const Side side = pair.positions.base == kNone ? Side::Head : Side::Base;
      details.emplace_back(Field::Type).value[side] = types[side];
      if (is_overridable(pair, side)) details.emplace_back(Field::Overridable).value[side] = true;
      return details;
    }
    const std::string base_name(value(pair, Side::Base).name);
    const std::string head_name(value(pair, Side::Head).name);
    if (is_main_ && !models_.options.ignore_port_names && base_name != head_name)
      details.push_back({Field::Name, {base_name, head_name}});
    const Declaration declaration = !is_main_       ? Declaration::Inner
                                    : pair.is_input ? Declaration::Input
                                                    : Declaration::Output;
    if (!renaming.same_type(types, declaration))
      details.push_back({Field::Type, {types.base, types.head}});
    if (pair.moved)
      details.push_back({Field::Position,
                         {std::int64_t{pair.positions.base}, std::int64_t{pair.positions.head}}});
    if (const bool was = is_overridable(pair, Side::Base);
        was != is_overridable(pair, Side::Head)) {
      details.push_back({Field::Overridable, {was, !was}});
    }
    return details;
  }

  Change record(Kind kind, const ComparedPort& pair, std::vector<Detail> details) const {
    const Side side = pair.positions.head == kNone ? Side::Base : Side::Head;
    return {.kind = kind,
            .severity =
                is_main_ && kind == Kind::InterfaceChange ? Severity::Major : Severity::Moderate,
            .port = PortRef{std::string(value(pair, side).name), pair.is_input, pair.positions},
            .details = std::move(details)};
  }

  const MatchedModels& models_;
  Ids graphs_;
  bool is_main_;
  std::vector<ComparedPort> pairs_;
  std::vector<TypePair> types_;
};

}  // namespace

std::vector<Change> Ports::compare(Ids graphs) {
  const PortComparison comparison(models_, graphs);
  const bool shares_symbols =
      main_renaming_ && models_[Side::Head].graphs[graphs.head].function == kNone;
  const SymbolRenaming renaming(comparison.types(), comparison.model_outputs(),
                                shares_symbols ? &*main_renaming_ : nullptr);
  if (graphs.head == graph::kMainGraph) main_renaming_ = renaming;
  return comparison.run(renaming, wiring_, tensors_);
}

}  // namespace archdiff::diff
