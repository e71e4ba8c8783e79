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

#include "graph/dotted_name.h"
#include "precision/lift.h"
#include "precision/real_tensor.h"

namespace archdiff::results {
namespace {

using runtime::Values;

constexpr unsigned kEnoughRepeats = 3;

class Blamer {
 public:
  Blamer(const trials::Trial& trial, const Standard& standard, Sides<Values> values,
         const Rerun& rerun)
      : pair_(standard.subject.pair),
        edits_(standard.subject.edits),
        piece_(*trial.piece),
        rerun_(rerun),
        values_(std::move(values)),
        standard_(standard),
        inner_(standard) {
    for (const Side side : kSides)
      members_[side].insert(piece_.nodes(side).begin(), piece_.nodes(side).end());
    for (const trials::Forced& each : trial.forced) forced_.push_back(each.values);
    runs_left_ = std::clamp<std::size_t>(40'000 / (piece_.nodes(Side::Head).size() + 1), 8, 80);
  }

  Blame run() {
    const std::size_t known = forced_.size();
    std::vector<ValuePair> first = first_wrong();
    for (; !first.empty(); first = first_wrong()) {
      std::vector<ValuePair> more = forced_;
      more.insert(more.end(), first.begin(), first.end());
      add_repeats(first, more);
      if (!rerun(more)) break;
    }
    if (first.empty()) release_needless(known);

    std::vector<ValuePair> wrong(forced_.begin() + static_cast<std::ptrdiff_t>(known),
                                 forced_.end());
    wrong.insert(wrong.end(), first.begin(), first.end());
    Blame blame;
    for (const ValuePair value : wrong) {
      const bool is_exit = std::ranges::contains(piece_.exits, value);
      if ((is_exit ? standard_ : inner_).agrees(value, values_)) continue;
      blame.objections.push_back(objection_to(value));
      // Rounding might do as much. The edit's own window will tell.
      if (standard_.agrees(value, values_)) blame.objections.back().cause = Cause::SmallErrors;
    }
    if (!first.empty() || blame.objections.empty()) blame.objections.push_back(blame_rest());
    if (first.empty()) blame.cure.emplace();
    for (const ValuePair value : first.empty() ? forced_ : std::vector<ValuePair>()) {
      blame.cure->push_back({value, can_force(value) ? find(Side::Head, value.head)->front().type
                                                     : graph::DataType::Undefined});
    }
    return blame;
  }

 private:
  const runtime::Result* find(Side side, ValueId value) const {
    const auto found = values_[side].find(value);
    return found == values_[side].end() ? nullptr : &found->second;
  }

  bool can_force(ValuePair value) const {
    const runtime::Result* base = find(Side::Base, value.base);
    const runtime::Result* head = find(Side::Head, value.head);
    return base != nullptr && head != nullptr && runtime::is_tensor(*base) &&
           runtime::is_tensor(*head) && have_same_shape(*base, *head) &&
           is_floating(base->front().type) == is_floating(head->front().type) &&
           members_.head.contains(pair_[Side::Head].producer_of(value.head));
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
      if (other != kNone && (edits_.nodes[side][use.node] != Edit::Changed ||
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
    if (own == nullptr || is_forced(side, value) ||
        inner_.agrees(with_counterpart(side, value), values_))
      return true;
    if (strictly) return false;
    const auto [known, is_new] = has_equal_[side].try_emplace(value);
    if (is_new) {
      ValuePair alone{kNone, kNone};
      alone[side] = value;
      known->second = occurs_in(*own, values_[opposite(side)], inner_.tolerance_for(alone));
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

  /// Equal for the values that play one part in repeated layers.
  Hash part_of(ValueId value) const {
    const graph::Model& head = pair_[Side::Head];
    const auto kind_of = [&](NodeId node) {
      return node == kNone ? 0
                           : mix(head.nodes[node].op, std::to_underlying(edits_.nodes.head[node]));
    };
    const NodeId producer = head.producer_of(value);
    if (producer == kNone) return value;
    Hash part = mix(kind_of(producer), head.values[value].slot,
                    hash_bytes(graph::DottedName(module_path(head, producer)).without_numbers()));
    for (const ValueId input : head.nodes[producer].inputs)
      part = mix(part, kind_of(head.producer_of(input)));
    for (const graph::Use use : head.uses_of(value)) part = mix(part, kind_of(use.node));
    return part;
  }

  /// What has been wrong in three layers is fed in all the others at once. That takes no blame
  /// where it is right after all, and each run of head costs a load.
  void add_repeats(const std::vector<ValuePair>& first, std::vector<ValuePair>& forced) {
    std::unordered_set<Hash> parts;
    for (const ValuePair value : first) parts.insert(part_of(value.head));
    std::erase_if(parts, [&](Hash part) { return ++rounds_wrong_[part] != kEnoughRepeats; });
    for (const NodeId node : parts.empty() ? std::vector<NodeId>() : piece_.nodes(Side::Head)) {
      for (const ValueId output : pair_[Side::Head].nodes[node].outputs) {
        if (output == kNone || !parts.contains(part_of(output))) continue;
        const ValuePair both = with_counterpart(Side::Head, output);
        if (can_force(both) && !std::ranges::contains(forced, both)) forced.push_back(both);
      }
    }
  }

  std::vector<ValuePair> wrong_exits() const {
    std::vector<ValuePair> wrong;
    for (const ValuePair exit : piece_.exits) {
      if (!std::ranges::contains(forced_, exit) && !standard_.agrees(exit, values_))
        wrong.push_back(exit);
    }
    return wrong;
  }

  std::vector<ValuePair> first_wrong() {
    const std::vector<ValuePair> exits = wrong_exits();
    const auto ends =
        exits | std::views::transform(&ValuePair::head) | std::ranges::to<std::vector>();
    // A slight fault shows where it starts only on a closer look, and else anywhere below.
    const auto is_slight = [&](ValuePair exit) {
      return agree(*find(Side::Base, exit.base), *find(Side::Head, exit.head),
                   {.relative = 3e-3, .padded = standard_.tolerance.padded});
    };
    if (!exits.empty() && std::ranges::all_of(exits, is_slight)) {
      inner_.tolerance.relative = std::min(inner_.tolerance.relative, 1e-5);
      has_equal_ = {};
    }
    const std::unordered_set<NodeId> live = cone(Side::Head, ends, false);

    std::vector<ValuePair> first;
    std::unordered_set<ValueId> later;
    for (const NodeId id : piece_.nodes(Side::Head)) {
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
      if (can_force(value))
        feeds[value.head] = runtime::converted(values_.base.at(value.base).front(),
                                               values_.head.at(value.head).front().type);
    }
    std::optional<Values> head = feeds.empty() && forced_.empty() ? values_.head : rerun_(feeds);
    if (!head) return false;
    values_.head = *std::move(head);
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
        piece_.is_whole()
            ? 24
            : std::clamp<std::size_t>(4'000 / (piece_.nodes(Side::Head).size() + 1), 2, 24);
    runs_left_ = std::min(runs_left_, affordable);
    // Those that were fed in all layers go together.
    std::vector<Hash> units;
    const auto unit_of = [&](ValuePair value) {
      const Hash part = part_of(value.head);
      return rounds_wrong_[part] >= kEnoughRepeats ? part : value.head;
    };
    for (const ValuePair value : forced_ | std::views::drop(keep)) {
      if (!std::ranges::contains(units, unit_of(value))) units.push_back(unit_of(value));
    }
    for (std::size_t one = 0; one < units.size(); ++one) {
      for (std::size_t other = one; other < std::min(units.size(), one + kReach + 1); ++other) {
        std::vector<ValuePair> fewer = forced_;
        const std::size_t gone = std::erase_if(fewer, [&](ValuePair value) {
          return unit_of(value) == units[one] || unit_of(value) == units[other];
        });
        if (gone > 0 && fewer.size() >= std::max<std::size_t>(keep, 1) && suffices(fewer)) break;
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
      for (const NodeId node : piece_.nodes(side)) {
        if (cones[side].contains(node) && edits_.nodes[side][node] >= least)
          edited[side].push_back(node);
      }
    }
    return edited;
  }

  Objection objection_to(ValuePair value) {
    for (const Edit least : {Edit::Changed, Edit::Slight}) {
      // Swapped inputs are each right somewhere, so it takes the strict walk to get past them.
      for (const bool strictly : {false, true}) {
        NodeLists nodes = edited_in(
            {cone(Side::Base, {value.base}, strictly), cone(Side::Head, {value.head}, strictly)},
            least);
        if (!nodes.base.empty() || !nodes.head.empty())
          return {cause_in(nodes), {}, std::move(nodes)};
      }
    }
    const bool is_exit = std::ranges::contains(piece_.exits, value);
    if (is_exit && pair_.matching.values.head[value.head] != value.base)
      return {Cause::OtherOutput};
    if (inner_.tolerance.padded.empty()) return blame_rest();
    // What differs only at padded positions has spread from there, as through a Softmax.
    inner_.tolerance.padded.clear();
    has_equal_ = {};
    return objection_to(value);
  }

  Cause cause_in(const NodeLists& nodes) const {
    if (standard_.subject.weights.may_be_rearranged(nodes)) return Cause::UnrelatedWeights;
    if (standard_.subject.weights.decode_in_plain_ops(nodes) ||
        std::ranges::any_of(kSides, [&](Side side) { return still_rounds(side, nodes); }))
      return Cause::NotLifted;
    return restates_draws(nodes) ? Cause::RandomDraws : Cause::ValuesDiffer;
  }

  /// Whether they hold a new op that could not be lifted, or read a weight whose rounding is too
  /// coarse to be allowed for.
  bool still_rounds(Side side, const NodeLists& nodes) const {
    const graph::Model& model = pair_[side];
    const auto is_coarse = [&](ValueId input) {
      const graph::Tensor* tensor = model.constant(input);
      return tensor != nullptr && precision::is_too_coarse(*tensor);
    };
    return std::ranges::any_of(nodes[side], [&](NodeId node) {
      const NodeId partner = pair_.matching.nodes[side][node];
      return std::ranges::any_of(model.nodes[node].inputs, is_coarse) ||
             (precision::is_unlifted(model, node) &&
              (partner == kNone || !precision::is_unlifted(pair_[opposite(side)], partner)));
    });
  }

  /// Whether the nodes take part in drawing random numbers, which both sides do, though not by one
  /// op with other parameters.
  bool restates_draws(const NodeLists& nodes) const {
    Sides<bool> draws;
    bool takes_part = false;
    bool is_restated = false;
    for (const Side side : kSides) {
      const graph::Model& model = pair_[side];
      const auto is_noise = [&](ValueId input) {
        const NodeId producer = model.producer_of(input);
        return producer != kNone && draws_numbers(model, producer) &&
               model.traits_of(producer).drop_ratio == graph::kNoSlot;
      };
      for (const NodeId node : piece_.nodes(side)) {
        const NodeId partner = pair_.matching.nodes[side][node];
        const bool is_kept =
            partner != kNone && pair_[opposite(side)].op_of(partner) == model.op_of(node);
        const bool is_drawing = draws_numbers(model, node);
        const bool reads_noise = std::ranges::any_of(model.nodes[node].inputs, is_noise);
        draws[side] |= is_drawing;
        is_restated |=
            (reads_noise && edits_.nodes[side][node] == Edit::Changed) || (is_drawing && !is_kept);
        takes_part |= (is_drawing || reads_noise) && std::ranges::contains(nodes[side], node);
      }
    }
    return takes_part && is_restated && draws.base && draws.head;
  }

  /// What may still be wrong, or has made rounding grow.
  Objection blame_rest() {
    Sides<std::vector<ValueId>> ends;
    for (const ValuePair exit : wrong_exits()) {
      for (const Side side : kSides) ends[side].push_back(exit[side]);
    }
    return {Cause::SmallErrors,
            {},
            edited_in({cone(Side::Base, ends.base, false), cone(Side::Head, ends.head, false)},
                      Edit::Slight)};
  }

  const Pair& pair_;
  const trials::Edits& edits_;
  const trials::Piece& piece_;
  const Rerun& rerun_;
  Sides<Values> values_;
  const Standard& standard_;
  Standard inner_;  // closer, where a fault is slight
  Sides<std::unordered_set<NodeId>> members_;
  std::vector<ValuePair> forced_;
  Sides<std::unordered_map<ValueId, bool>> has_equal_;
  std::unordered_map<Hash, unsigned> rounds_wrong_;  // by part
  std::size_t runs_left_ = 0;
};

}  // namespace

Blame find_blame(const trials::Trial& trial, const Standard& standard, Sides<Values> values,
                 const Rerun& rerun) {
  return Blamer(trial, standard, std::move(values), rerun).run();
}

}  // namespace archdiff::results
