// Once a value is wrong, all that follows it is. So we find the first wrong values that reach an
// exit, feed head base's values in their place, and run it again, until the exits agree. Each value
// that had to be fed has a cause among the edits between it and the last values that were right.
//
//   x → [SiLU, spelled out] → a → [Softmax, other axis] → b → [Gelu, fused] → y
//
// Here a is right, and b and y are wrong. With base's b, y is right: the Softmax alone is to blame.
#include "results/blame.h"

#include <algorithm>
#include <ranges>
#include <unordered_set>

namespace archdiff::results {
namespace {

using runtime::Values;

Outcome small_errors() {
  return {Verdict::Unknown,
          "the outputs differ, but no single change makes them: small errors add up",
          "Run --measure with real tensors under measure.inputs in .archdiff.yml."};
}

class CauseFinder {
 public:
  CauseFinder(const Context& context, const Piece& piece, const runtime::Feeds& feeds,
              Sides<Values> values, const Tolerance& tolerance)
      : context_(context),
        pair_(context.pair),
        piece_(piece),
        feeds_(feeds),
        values_(std::move(values)),
        tolerance_(tolerance),
        inner_(tolerance) {
    inner_.is_inner = true;
    for (const Side side : kSides)
      members_[side].insert(piece.nodes[side].begin(), piece.nodes[side].end());
    runs_left_ = std::clamp<std::size_t>(40'000 / (piece.nodes.head.size() + 1), 8, 80);
  }

  std::vector<Cause> run(std::vector<ValuePair>& forced) {
    std::erase_if(forced, [&](ValuePair value) {
      return !can_force(value) ||
             !members_.head.contains(pair_[Side::Head].producer_of(value.head));
    });
    if (!forced.empty() && !rerun(forced)) forced.clear();
    const std::size_t known = forced.size();
    std::vector<ValuePair> first = first_wrong();
    for (; !first.empty(); first = first_wrong()) {
      std::vector<ValuePair> more = forced_;
      more.insert(more.end(), first.begin(), first.end());
      if (!rerun(more)) break;
    }
    if (first.empty()) release_needless(known);

    std::vector<ValuePair> wrong = forced_;
    wrong.insert(wrong.end(), first.begin(), first.end());
    std::vector<Cause> causes;
    for (const ValuePair value : wrong) {
      if (agrees(value, std::ranges::contains(piece_.exits, value) ? tolerance_ : inner_)) continue;
      causes.push_back(blame(value));
      // Rounding might do as much. The edit's own window will tell.
      if (agrees(value, tolerance_)) causes.back().outcome = small_errors();
    }
    if (!first.empty() || causes.empty()) causes.push_back(blame_rest());
    forced = forced_;
    return causes;
  }

 private:
  const runtime::Result* find(Side side, ValueId value) const {
    const auto found = values_[side].find(value);
    return found == values_[side].end() ? nullptr : &found->second;
  }

  bool agrees(ValuePair value, const Tolerance& tolerance) const {
    const runtime::Result* base = find(Side::Base, value.base);
    const runtime::Result* head = find(Side::Head, value.head);
    return base != nullptr && head != nullptr && agree(*base, *head, tolerance);
  }

  bool can_force(ValuePair value) const {
    const runtime::Result* base = find(Side::Base, value.base);
    const runtime::Result* head = find(Side::Head, value.head);
    return base != nullptr && head != nullptr && runtime::is_tensor(*base) &&
           runtime::is_tensor(*head) && have_same_shape(*base, *head) &&
           is_floating(base->front().type) == is_floating(head->front().type);
  }

  bool is_forced(Side side, ValueId value) const {
    return std::ranges::any_of(forced_, [&](ValuePair each) { return each[side] == value; });
  }

  /// The value with the same job on the other side, or kNone.
  ValueId counterpart(Side side, ValueId value) const {
    for (const graph::Use use : pair_[side].uses_of(value)) {
      if (!members_[side].contains(use.node)) continue;
      const ValueId other = pair_.counterpart(side, value, use);
      // A reader that was edited may well want something else.
      if (other != kNone && (context_.edits.nodes[side][use.node] != Edit::Changed ||
                             pair_.matching.values[side][value] == kNone))
        return other;
    }
    return pair_.matching.values[side][value];
  }

  ValuePair with_counterpart(Side side, ValueId value) const {
    ValuePair both{value, value};
    both[opposite(side)] = counterpart(side, value);
    return both;
  }

  /// Strictly, it agrees with its counterpart. Else the other side may have it anywhere.
  bool is_right(Side side, ValueId value, bool strictly) {
    const runtime::Result* own = find(side, value);
    if (own == nullptr || is_forced(side, value) || agrees(with_counterpart(side, value), inner_))
      return true;
    if (strictly) return false;
    const auto [known, is_new] = has_equal_[side].try_emplace(value);
    if (is_new) {
      Tolerance exact = inner_;
      exact.loss = 0;  // a residual stream is about the same in many places
      known->second = occurs_in(*own, values_[opposite(side)], exact);
    }
    return known->second;
  }

  static auto reads(const graph::Node& node) {
    return std::array{std::span(node.inputs), std::span(node.captures())} | std::views::join;
  }

  /// The nodes that lead to `values` through wrong values alone.
  std::unordered_set<NodeId> cone(Side side, std::vector<ValueId> values, bool strictly) {
    std::unordered_set<NodeId> nodes;
    while (!values.empty()) {
      const NodeId node = pair_[side].producer_of(values.back());
      values.pop_back();
      if (!members_[side].contains(node) || !nodes.insert(node).second) continue;
      for (const ValueId input : reads(pair_[side].nodes[node])) {
        if (input != kNone && !is_right(side, input, strictly)) values.push_back(input);
      }
    }
    return nodes;
  }

  std::vector<ValuePair> wrong_exits() const {
    std::vector<ValuePair> wrong;
    for (const ValuePair exit : piece_.exits) {
      if (!std::ranges::contains(forced_, exit) && !agrees(exit, tolerance_)) wrong.push_back(exit);
    }
    return wrong;
  }

  std::vector<ValuePair> first_wrong() {
    const std::vector<ValuePair> exits = wrong_exits();
    const auto ends =
        exits | std::views::transform(&ValuePair::head) | std::ranges::to<std::vector>();
    // A slight fault shows where it starts only on a closer look, and else anywhere below.
    const auto is_slight = [&](ValuePair exit) { return agrees(exit, {.relative = 3e-3}); };
    if (!exits.empty() && std::ranges::all_of(exits, is_slight)) {
      inner_.relative = std::min(inner_.relative, 1e-5);
      has_equal_ = {};
    }
    const std::unordered_set<NodeId> live = cone(Side::Head, ends, false);

    std::vector<ValuePair> first;
    std::unordered_set<ValueId> later;
    for (const NodeId id : piece_.nodes.head) {
      const graph::Node& node = pair_[Side::Head].nodes[id];
      if (!live.contains(id)) continue;
      const bool is_later =
          std::ranges::any_of(reads(node), [&](ValueId input) { return later.contains(input); });
      for (const ValueId output : node.outputs) {
        if (output == kNone || is_right(Side::Head, output, false)) continue;
        const ValuePair both = with_counterpart(Side::Head, output);
        const bool is_first = !is_later && can_force(both) && !std::ranges::contains(ends, output);
        if (is_first) first.push_back(both);
        if (is_first || is_later) later.insert(output);
      }
    }
    for (const ValuePair exit : exits) {
      if (!later.contains(exit.head) || first.empty()) first.push_back(exit);
    }
    return first;
  }

  /// False, and nothing changes, if head does not run so, or has run too often.
  bool rerun(const std::vector<ValuePair>& forced) {
    if (runs_left_ == 0) return false;
    --runs_left_;
    runtime::Feeds feeds;
    for (const ValuePair value : forced) {
      if (can_force(value) && !feeds_.contains(value.head))
        feeds[value.head] = runtime::converted(values_.base.at(value.base).front(),
                                               values_.head.at(value.head).front().type);
    }
    try {
      values_.head =
          context_.runner.run(Side::Head, piece_, feeds_, Runner::Mode::AllValues, feeds);
    } catch (const Failure&) {
      return false;
    }
    forced_ = forced;
    has_equal_ = {};
    return true;
  }

  /// A harmless rewrite may make a value differ and make up for it further on, as where q is scaled
  /// in place of q·k. Beside a fault it is fed too, at both ends, though neither needs to be.
  void release_needless(std::size_t keep) {
    constexpr std::size_t kReach = 3;
    // A model has many windows, and this is no more than a refinement.
    const std::size_t affordable =
        piece_.is_whole ? 24
                        : std::clamp<std::size_t>(4'000 / (piece_.nodes.head.size() + 1), 2, 24);
    runs_left_ = std::min(runs_left_, affordable);
    for (std::size_t one = keep; one < forced_.size() && forced_.size() > 1; ++one) {
      for (std::size_t other = one; other < std::min(forced_.size(), one + kReach + 1); ++other) {
        std::vector<ValuePair> fewer = forced_;
        std::erase_if(fewer, [&](ValuePair value) {
          return value == forced_[one] || value == forced_[other];
        });
        if (!fewer.empty() && suffices(fewer)) {
          --one;
          break;
        }
      }
    }
  }

  bool suffices(const std::vector<ValuePair>& fewer) {
    const std::vector<ValuePair> before = forced_;
    Values kept = values_.head;
    if (!rerun(fewer)) return false;
    // A value that is still fed must not take over the blame of one that no longer is.
    const auto takes_over = [&](ValuePair value) {
      const std::unordered_set<NodeId> nodes = cone(Side::Head, {value.head}, false);
      return std::ranges::any_of(before, [&](ValuePair gone) {
        return !std::ranges::contains(fewer, gone) &&
               nodes.contains(pair_[Side::Head].producer_of(gone.head));
      });
    };
    if (wrong_exits().empty() && std::ranges::none_of(fewer, takes_over)) return true;
    values_.head = std::move(kept);
    forced_ = before;
    has_equal_ = {};
    return false;
  }

  NodeLists edited_in(const Sides<std::unordered_set<NodeId>>& cones, Edit least) const {
    NodeLists edited;
    for (const Side side : kSides) {
      for (const NodeId node : piece_.nodes[side]) {
        if (cones[side].contains(node) && context_.edits.nodes[side][node] >= least)
          edited[side].push_back(node);
      }
    }
    return edited;
  }

  Cause blame(ValuePair value) {
    for (const Edit least : {Edit::Changed, Edit::Lossy, Edit::Redefined}) {
      // Swapped inputs are each right somewhere, so it takes the strict walk to get past them.
      for (const bool strictly : {false, true}) {
        NodeLists nodes = edited_in(
            {cone(Side::Base, {value.base}, strictly), cone(Side::Head, {value.head}, strictly)},
            least);
        if (!nodes.base.empty() || !nodes.head.empty())
          return {outcome_for(nodes), std::move(nodes)};
      }
    }
    const bool is_exit = std::ranges::contains(piece_.exits, value);
    if (is_exit && pair_.matching.values.head[value.head] != value.base)
      return {{Verdict::Different, "an output is now another value"}};
    return blame_rest();
  }

  Outcome outcome_for(const NodeLists& nodes) const {
    Sides<bool> guesses;
    for (const Side side : kSides) {
      for (const NodeId node : nodes[side]) {
        guesses[side] |= std::ranges::any_of(pair_[side].nodes[node].inputs, [&](ValueId input) {
          const graph::Tensor* tensor = pair_[side].constant(input);
          return tensor != nullptr && (tensor->is_weight || !tensor->has_data()) &&
                 context_.weights.source_of(side, input).is_guess;
        });
      }
    }
    if ((guesses.base && !nodes.head.empty()) || (guesses.head && !nodes.base.empty())) {
      return {Verdict::Unknown,
              "a rewrite reads weights that could not be made equal on both sides",
              "Export both sides from the same weights, and compare them with their values.",
              context_.tally.name_of(nodes)};
    }
    return {Verdict::Different, "values differ", {}, context_.tally.name_of(nodes)};
  }

  /// What may still be wrong, or has made rounding grow.
  Cause blame_rest() {
    Sides<std::vector<ValueId>> ends;
    for (const ValuePair exit : wrong_exits()) {
      for (const Side side : kSides) ends[side].push_back(exit[side]);
    }
    return {small_errors(),
            edited_in({cone(Side::Base, ends.base, false), cone(Side::Head, ends.head, false)},
                      Edit::Redefined)};
  }

  const Context& context_;
  const Pair& pair_;
  const Piece& piece_;
  const runtime::Feeds& feeds_;
  Sides<Values> values_;
  Tolerance tolerance_;
  Tolerance inner_;
  Sides<std::unordered_set<NodeId>> members_;
  std::vector<ValuePair> forced_;
  Sides<std::unordered_map<ValueId, bool>> has_equal_;
  std::size_t runs_left_ = 0;
};

}  // namespace

std::vector<Cause> find_causes(const Context& context, const Piece& piece,
                               const runtime::Feeds& feeds, Sides<Values> values,
                               const Tolerance& tolerance, std::vector<ValuePair>& forced) {
  return CauseFinder(context, piece, feeds, std::move(values), tolerance).run(forced);
}

}  // namespace archdiff::results
