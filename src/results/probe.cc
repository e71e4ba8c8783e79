#include "results/probe.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "graph/tensor_data.h"

namespace archdiff::results {
namespace {

using graph::Trait;
using runtime::Feeds;
using runtime::Values;
using State = Probe::State;

struct Draw {
  double scale = 1;
  bool is_positive = false;
  double jitter = 0;  // as rounding would move each number
};

class Prober {
 public:
  Prober(const Context& context, const Window& window, const Sides<Layout>& layouts,
         const runtime::Sample& sample, std::vector<ValuePair>& forced)
      : context_(context),
        window_(window),
        piece_(window.piece),
        layouts_(layouts),
        sample_(sample),
        forced_(forced) {}

  Probe run(bool blames) {
    try {
      Probe result = try_draw({}, blames);
      if (result.state == State::Unfit) result = try_draw({.is_positive = true}, blames);
      for (const double scale :
           result.state == State::Agrees ? other_scales() : std::set<double>()) {
        Probe scaled = try_draw({.scale = scale}, /*blames=*/true);
        if (scaled.state == State::Unfit || scaled.state == State::Agrees) continue;
        for (Cause& cause : scaled.causes) {
          if (cause.outcome.verdict == Verdict::Different)
            cause.outcome.reason =
                fmt::format("head computes other values where activations are about {:.0e}", scale);
        }
        return {State::Differs, std::move(scaled.causes)};
      }
      return result;
    } catch (const Failure& failure) {
      const bool is_broken =
          failure.side == Side::Head && failure.blames_model() && !window_.is_open &&
          piece_.graphs.head == graph::kMainGraph &&
          (failure.culprit == kNone || std::ranges::contains(window_.core.head, failure.culprit));
      if (!is_broken) return {State::Unfit, {{unknown_for(failure), edited()}}};
      Outcome broken{Verdict::Broken, failure.what()};
      if (failure.culprit != kNone)
        broken.node = describe(context_.pair[Side::Head], failure.culprit);
      return {State::Differs, {{broken, edited()}}};
    } catch (const runtime::NoInput& error) {
      return {State::Unfit,
              {{{Verdict::Unknown, error.what(),
                 "Give sizes under dims, or declare the shapes in the file."},
                edited()}}};
    }
  }

 private:
  NodeLists edited(Edit least = Edit::Redefined) const {
    NodeLists nodes;
    for (const Side side : kSides) {
      std::ranges::copy_if(window_.core[side], std::back_inserter(nodes[side]),
                           [&](NodeId node) { return context_.edits.nodes[side][node] >= least; });
    }
    return nodes;
  }

  double loss() const { return window_.is_lossy ? context_.edits.loss : 0; }

  std::set<double> other_scales() const {
    // A quantized op has a range, and beyond it nothing is promised.
    if (edited(Edit::Changed) == NodeLists() || window_.is_quantized) return {};
    const bool is_narrow = std::ranges::any_of(window_.roots, [&](ValuePair root) {
      return std::ranges::any_of(kSides, [&](Side side) {
        return root[side] != kNone &&
               bit_width(layouts_[side].facts[root[side]]->element.type) == 16;
      });
    });
    std::set<double> scales =
        is_narrow || loss() > 0 ? std::set{0x1p-7, 4.0} : std::set{0x1p-16, 0x1p-8, 16.0};
    const NodeLists changed = edited(Edit::Changed);
    for (const Side side : kSides) {
      for (const NodeId node : changed[side]) {
        if (!context_.pair[side].traits_of(node).has(Trait::Clamps) || loss() > 0) continue;
        std::vector<double> bounds;
        for (const ValueId input : context_.pair[side].nodes[node].inputs) {
          const graph::Tensor* bound = context_.pair[side].constant(input);
          std::ranges::copy(bound == nullptr
                                ? std::vector<double>()
                                : read_numbers(*bound, 1).value_or(std::vector<double>()),
                            std::back_inserter(bounds));
        }
        for (const graph::Attribute& attribute : context_.pair[side].nodes[node].attributes)
          std::ranges::copy(attribute.floats(), std::back_inserter(bounds));
        for (const double bound : bounds) {
          if (std::abs(bound) > 4 && std::abs(bound) < 1e12)
            scales.insert(std::exp2(std::ceil(std::log2(4 * std::abs(bound)))));
        }
      }
    }
    return scales;
  }

  Feeds feeds_for(Side side, const Draw& draw) const {
    Feeds feeds;
    for (Hash key = 0; const ValuePair root : window_.roots) {
      ++key;
      const ValueId value = root[side];
      if (value == kNone) continue;
      const bool is_data = layouts_[side].is_data[value];
      if (const auto given = sample_.feeds[side].find(value);
          given != sample_.feeds[side].end() && !is_data) {
        feeds[value] = given->second;
        continue;
      }
      const infer::Fact* fact = layouts_[side].facts[value];
      if (fact == nullptr || !fact->has_shape() || !runtime::can_hold_numbers(fact->element.type) ||
          infer::product(*fact->dims) > std::int64_t{1} << 26U)
        throw runtime::NoInput(
            fmt::format("cannot make up the value {}: its type or size is unknown, or too large",
                        context_.pair[side].values[value].name));
      const bool is_coarse = bit_width(fact->element.type) == 16 || loss() > 0;
      feeds[value] = runtime::make_array(fact->element.type, *fact->dims, [&](std::size_t index) {
        if (fact->values) return (*fact->values)[index];
        if (!is_floating(fact->element.type)) return static_cast<double>((index + 1) % 2);
        return draw.scale * runtime::random_real(key, index, is_coarse, draw.is_positive) *
               (1 + (draw.jitter * runtime::random_real(~key, index, false, false)));
      });
    }
    return feeds;
  }

  Values run_side(Side side, const Draw& draw, Runner::Mode mode = Runner::Mode::Exits) const {
    const Feeds feeds = feeds_for(side, draw);
    const bool only_roots = std::ranges::all_of(
        piece_.exits, [&](ValuePair exit) { return feeds.contains(exit[side]); });
    if (!only_roots) return context_.runner.run(side, piece_, feeds, mode);
    Values values;
    for (const auto& [value, array] : feeds) values[value] = {array};
    return values;
  }

  Probe try_draw(const Draw& draw, bool blames) {
    const Values base = run_side(Side::Base, draw);
    const Values head = run_side(Side::Head, draw);
    if (!std::ranges::all_of(piece_.exits,
                             [&](ValuePair exit) { return says_something(base.at(exit.base)); }))
      return {State::Unfit,
              {{{Verdict::Unknown, "base computes nothing but NaN on made-up values",
                 "Give tensors under measure.inputs in .archdiff.yml."},
                edited()}}};

    Tolerance tolerance{.relative = 2e-5,
                        .floor = draw.scale < 1 ? 1e-6 : 0,
                        .loss = loss(),
                        .is_inner = true,
                        .skips_overflow = draw.scale != 1};
    const auto agrees = [&](ValuePair exit) {
      return agree(base.at(exit.base), head.at(exit.head), tolerance);
    };
    if (std::ranges::all_of(piece_.exits, agrees)) return {};

    // What base itself does when its inputs are off by a last digit is no difference.
    const Values shaken = run_side(Side::Base, {draw.scale, draw.is_positive, 0x1p-22});
    bool is_apart = false;
    Tolerance tightest{.floor = INFINITY};
    for (const ValuePair exit : piece_.exits) {
      const runtime::Result& was = base.at(exit.base);
      Tolerance own = tolerance;
      if (have_same_shape(was, shaken.at(exit.base)))
        own.floor += 16 * distance(was, shaken.at(exit.base)).max_abs();
      if (agree(was, head.at(exit.head), own)) continue;
      if (own.floor < tightest.floor) tightest = own;
      const double relative = have_same_shape(was, head.at(exit.head))
                                  ? distance(was, head.at(exit.head)).relative()
                                  : 1;
      is_apart |= relative > 2e-3 || relative == 0;
    }
    if (std::isinf(tightest.floor)) return {};
    if (is_apart && !blames) return {State::Apart};

    return {is_apart ? State::Apart : State::Differs,
            find_causes(context_, piece_, feeds_for(Side::Head, draw),
                        {run_side(Side::Base, draw, Runner::Mode::AllValues),
                         run_side(Side::Head, draw, Runner::Mode::AllValues)},
                        tightest, forced_)};
  }

  const Context& context_;
  const Window& window_;
  const Piece& piece_;
  const Sides<Layout>& layouts_;
  const runtime::Sample& sample_;
  std::vector<ValuePair>& forced_;
};

}  // namespace

Probe probe(const Context& context, const Window& window, const Sides<Layout>& layouts,
            const runtime::Sample& sample, bool blames, std::vector<ValuePair>& forced) {
  context.runner.make_room();
  return window.piece.exits.empty() ? Probe()
                                    : Prober(context, window, layouts, sample, forced).run(blames);
}

}  // namespace archdiff::results
