#include "trials/decisions.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <set>

#include "graph/tensor_data.h"

namespace archdiff::trials {
namespace {

using graph::DataType;
using graph::DecisionKind;

/// A larger number stands for "no limit", or is a mask.
constexpr double kLargestThreshold = 1e12;
constexpr std::size_t kMostThresholds = 8;  // in one constant

class DecisionFinder {
 public:
  DecisionFinder(const Subject& subject, const Sizing& sizing, Side side,
                 std::vector<Decision>& found)
      : subject_(subject),
        model_(subject.pair[side]),
        sizing_(sizing),
        side_(side),
        found_(found) {}

  void visit(NodeId id) {
    const graph::Node& node = model_.nodes[id];
    if (node.callee != kNone && node.schema == kNone && called_.insert(node.callee).second) {
      for (const NodeId inner : model_.graphs[model_.functions[node.callee].body].nodes)
        visit(inner);
    }
    const graph::OpTraits& traits = model_.traits_of(id);
    const infer::Run* run = sizing_.runs[side_][node.graph];
    if (traits.decides == DecisionKind::Nothing || run == nullptr) return;
    node_ = id;
    const infer::Call call{model_, node, run->bindings, {}};
    const ValueId data = node.input(0);
    switch (traits.decides) {
      case DecisionKind::Nothing: break;
      case DecisionKind::Divides:
        if (is_floating(type_of(data))) break;
        [[fallthrough]];
      case DecisionKind::Bounds:
      case DecisionKind::Compares:
      case DecisionKind::Equals:
        for (const ValueId other : node.inputs | std::views::drop(1)) add_values(data, other);
        for (const graph::Attribute& attribute : node.attributes) {
          for (const float bound : attribute.floats()) add({data}, {.number = bound});
        }
        break;
      case DecisionKind::Branches: add_branch(data); break;
      case DecisionKind::Slices: add_slice(call); break;
      case DecisionKind::Indexes:
        add({node.input(1)}, {.value = data, .axis = call.integer("axis", 0)});
        break;
      case DecisionKind::Takes:
        add({.value = data, .axis = call.integer("axis", -1)}, {node.input(1)});
        break;
      case DecisionKind::Diagonal:
        for (const std::int64_t axis : {-1, -2}) {
          for (const double offset : numbers_of(node.input(1)))
            add({.value = data, .axis = axis}, {.number = std::abs(offset)});
        }
        break;
      case DecisionKind::Narrows: add_cast(data, type_of(node.output(0))); break;
      case DecisionKind::Overflows:
        add({data}, {.number = std::ceil(std::log(precision_of(type_of(data)).largest))});
        break;
      case DecisionKind::Rounds: add({data}, {.number = 0.5}); break;
      case DecisionKind::Window:
        if (const std::int64_t size = call.integer(traits.window, -1); size > 0)
          add({node.input(traits.longest_row)}, {.number = static_cast<double>(size)});
        break;
      case DecisionKind::Suppresses:
        add({.value = data, .axis = 1}, {node.input(2)});
        add_values(node.input(1), node.input(4));
    }
  }

 private:
  DataType type_of(ValueId value) const {
    if (value == kNone) return DataType::Undefined;
    if (const graph::Tensor* tensor = model_.constant(value)) return tensor->type;
    const infer::Fact* fact = sizing_.facts[side_][value];
    return fact == nullptr ? DataType::Undefined : fact->element.type;
  }

  /// Empty unless it is a small constant, perhaps in another type or shape.
  static std::vector<double> numbers_of(const graph::Model& model, ValueId value) {
    for (NodeId maker = model.producer_of(value);
         maker != kNone && model.traits_of(maker).has(graph::Trait::Converts);
         maker = model.producer_of(value))
      value = model.nodes[maker].input(0);
    return graph::numbers_of(model.constant(value), kMostThresholds);
  }
  std::vector<double> numbers_of(ValueId value) const { return numbers_of(model_, value); }

  void add_values(ValueId first, ValueId second) {
    if (!numbers_of(first).empty()) std::swap(first, second);
    const std::vector<double> thresholds = numbers_of(second);
    if (thresholds.empty()) add({first}, {second});
    for (const double threshold : thresholds) add({first}, {.number = threshold});
  }

  /// An If that both sides have is judged branch by branch.
  void add_branch(ValueId condition) {
    const infer::Fact* fact = condition == kNone ? nullptr : sizing_.facts[side_][condition];
    if (subject_.pair.matching.nodes[side_][node_] != kNone || fact == nullptr) return;
    found_.push_back({.side = side_,
                      .node = node_,
                      .first = {.value = condition, .is_watched = true},
                      .second = {.number = 0.5},
                      .is_required = true,
                      .must_turn = !fact->values});
  }

  /// Whether its result is the condition of such an If.
  bool leads_to_new_branch(NodeId node, int hops = 8) const {
    const ValueId result = model_.nodes[node].output(0);
    return hops > 0 && result != kNone && type_of(result) == DataType::Bool &&
           std::ranges::any_of(model_.uses_of(result), [&](graph::Use use) {
             return model_.traits_of(use.node).decides == DecisionKind::Branches
                        ? subject_.pair.matching.nodes[side_][use.node] == kNone
                        : leads_to_new_branch(use.node, hops - 1);
           });
  }

  void add_slice(const infer::Call& call) {
    const auto list = [&](std::string_view name, std::size_t slot) {
      const ValueId value = call.node.input(slot);
      if (value == kNone) return call.ints(name) | std::ranges::to<std::vector<double>>();
      const infer::Fact* fact = sizing_.facts[side_][value];
      return fact != nullptr && fact->values ? *fact->values : numbers_of(value);
    };
    const std::vector<double> axes = list("axes", 3);
    for (const auto& [name, slot] : {std::pair("starts", 1), {"ends", 2}}) {
      const ValueId bounds = call.node.input(slot);
      const bool is_fixed = bounds == kNone || !numbers_of(bounds).empty();
      for (std::size_t at = 0; const double bound : list(name, slot)) {
        const Term size{.value = call.node.input(0),
                        .axis = at < axes.size() ? infer::to_integer(axes[at]) : at};
        if (!is_fixed) add(size, {.value = bounds, .element = at});
        if (is_fixed && bound != 0) add(size, {.number = std::abs(bound)});
        ++at;
      }
    }
  }

  /// It switches past the last integer that the new type holds exactly.
  void add_cast(ValueId value, DataType type) {
    const unsigned bits = bit_width(type);
    if (type == DataType::Bool || bits == 0 || bits > 16 || bits >= bit_width(type_of(value)) ||
        (is_floating(type) && is_floating(type_of(value))))
      return;
    add({value}, {.number = is_floating(type) ? 2 / precision_of(type).relative
                                              : std::exp2(bits - (is_signed(type) ? 1 : 0))});
  }

  /// False if it can be neither watched nor known.
  bool settle(Term& term) const {
    if (term.value == kNone) return std::abs(term.number) < kLargestThreshold;
    if (const graph::Tensor* tensor = model_.constant(term.value)) {
      const std::int64_t rank = std::ssize(tensor->dims);
      const std::vector<double> numbers = numbers_of(term.value);
      if (term.axis ? *term.axis < -rank || *term.axis >= rank : numbers.empty()) return false;
      term = {.number = term.axis ? static_cast<double>(infer::at(tensor->dims, *term.axis))
                                  : std::ranges::max(numbers)};
      return settle(term);
    }
    const infer::Fact* fact = sizing_.facts[side_][term.value];
    if (fact == nullptr || fact->kind != infer::Fact::Kind::Tensor) return false;
    term.is_watched = !term.axis || !fact->dims;
    return true;
  }

  void add(Term first, Term second) {
    const std::optional<std::int64_t> rows =
        rows_of(first).or_else([&] { return rows_of(second); });
    const bool lacks_operand = first.value == kNone || (second.value == kNone && second.axis);
    if (lacks_operand || !settle(first) || !settle(second) ||
        (first.value == kNone && second.value == kNone))
      return;
    const auto is_data = [&](const Term& term) {
      return term.value != kNone && !term.axis && subject_.layouts[side_].is_data[term.value];
    };
    Decision decision{
        side_,
        node_,
        first,
        second,
        is_data(first) || is_data(second),
        subject_.edits.nodes[side_][node_] == Edit::Changed || leads_to_new_branch(node_)};
    const DecisionKind kind = model_.traits_of(node_).decides;
    // Another node keeps it from overflowing, so it is tried wherever a window has it.
    if (kind == DecisionKind::Overflows) decision.is_required = false;
    // Nothing steers which class wins, or how many boxes are left.
    const bool is_wanted = decision.is_required || kind == DecisionKind::Overflows;
    if (decision.is_real && !(is_wanted && is_floating(type_of(first.value)))) return;
    // At the end of a table that base has too, base fails, or gets by only with luck.
    if (rows && !is_new_size(*rows)) return;
    if (kind == DecisionKind::Equals && !is_floating(type_of(first.value))) decision.band = 0;
    if (decision.is_real && kind != DecisionKind::Bounds && second.value == kNone)
      decision.band = move_of(second.number);
    found_.push_back(decision);
  }

  /// If the term is a size of a table, which may have been repeated for each row of a batch.
  std::optional<std::int64_t> rows_of(const Term& term) const {
    ValueId table = term.axis ? term.value : kNone;
    while (model_.producer_of(table) != kNone &&
           model_.traits_of(model_.producer_of(table)).has(graph::Trait::KeepsValues) &&
           !model_.traits_of(model_.producer_of(table)).has(graph::Trait::Joins))
      table = model_.nodes[model_.producer_of(table)].input(0);
    const graph::Tensor* tensor = model_.constant(table);
    if (tensor == nullptr) return std::nullopt;
    const infer::Fact* fact = sizing_.facts[side_][term.value];
    const infer::Dims dims = table == term.value ? tensor->copy_dims()
                             : fact != nullptr   ? fact->dims.value_or(infer::Dims())
                                                 : infer::Dims();
    if (*term.axis < -std::ssize(dims) || *term.axis >= std::ssize(dims)) return std::nullopt;
    const std::int64_t rows = infer::at(dims, *term.axis);
    return std::ranges::contains(tensor->dims, rows) ? std::optional(rows) : std::nullopt;
  }

  bool is_new_size(std::int64_t size) const {
    return std::ranges::none_of(subject_.pair[Side::Base].tensors, [&](const graph::Tensor& each) {
      return std::ranges::contains(each.dims, size);
    });
  }

  /// To the nearest threshold of the node's partner, unless that is the same.
  std::optional<double> move_of(double threshold) const {
    const NodeId partner = subject_.pair.matching.nodes[side_][node_];
    if (partner == kNone) return std::nullopt;
    const graph::Model& other = subject_.pair[opposite(side_)];
    std::optional<double> move;
    for (const ValueId input : other.nodes[partner].inputs) {
      for (const double theirs : numbers_of(other, input)) {
        if (!move || std::abs(theirs - threshold) < std::abs(*move)) move = theirs - threshold;
      }
    }
    return move && std::abs(*move) > 1e-4 * std::abs(threshold) ? move : std::nullopt;
  }

  const Subject& subject_;
  const graph::Model& model_;
  const Sizing& sizing_;
  Side side_;
  std::vector<Decision>& found_;
  std::set<graph::FunctionId> called_;
  NodeId node_ = kNone;  // in hand
};

}  // namespace

std::vector<Decision> decisions_in(const Subject& subject, const Piece& piece,
                                   const Sizing& sizing) {
  std::vector<Decision> decisions;
  for (const Side side : {Side::Head, Side::Base}) {
    DecisionFinder finder(subject, sizing, side, decisions);
    for (const NodeId node : piece.nodes(side)) finder.visit(node);
  }
  // Made-up activations go into windows, and no model's inputs reach as far.
  if (piece.is_whole()) std::erase_if(decisions, [](const Decision& each) { return each.is_real; });
  return decisions;
}

}  // namespace archdiff::trials
