#include "results/whole.h"

#include <algorithm>
#include <ranges>
#include <unordered_set>

#include <fmt/format.h>

#include "metrics/profile.h"
#include "results/breakage.h"
#include "results/layout.h"
#include "results/overflow.h"

namespace archdiff::results {

using Mode = Runner::Mode;

bool can_run_whole(const Pair& pair, const runtime::Sample& sample) {
  return std::ranges::all_of(kSides, [&](Side side) {
    const graph::Model& model = pair[side];
    const infer::Shapes& shapes = sample.sized.shapes[side];
    double weights = 0;
    for (const graph::Tensor& tensor : model.tensors) weights += static_cast<double>(tensor.bytes);
    const std::vector<double> sizes = inlined_sizes(model);
    double nodes = 0;
    for (const NodeId node : model.main().nodes) nodes += sizes[node];
    double activations = 0;
    for (std::size_t step = 0; step < model.main().nodes.size(); ++step) {
      for (const infer::Fact* fact : results_of(shapes.runs.back().call(model, step))) {
        if (fact != nullptr && fact->dims)
          activations +=
              static_cast<double>(infer::product(*fact->dims)) * bit_width(fact->element.type) / 8;
      }
    }
    return model.main().nodes.size() <= 8'000 && nodes <= 30'000 && weights <= 0x1p30 &&
           activations <= 0x1p29 && metrics::count_macs(model, shapes).amount <= 20'000'000'000;
  });
}

bool is_newly_misdeclared(const Pair& pair, const Sides<infer::Shapes>& shapes) {
  const std::unordered_set in_base(shapes.base.misdeclared.begin(), shapes.base.misdeclared.end());
  return std::ranges::any_of(shapes.head.misdeclared, [&](ValueId value) {
    return !in_base.contains(pair.matching.values.head[value]);
  });
}

WholeJudge::WholeJudge(const Context& context) : context_(context), piece_{.is_whole = true} {
  for (const Side side : kSides) piece_.nodes[side] = context.pair[side].main().nodes;
  for (const match::PortPair port :
       context.pair.matching.model_ports().outputs | std::views::filter(match::on_both_sides))
    piece_.exits.push_back({context.pair[Side::Base].main().outputs[port.base].value,
                            context.pair[Side::Head].main().outputs[port.head].value});
}

bool WholeJudge::judge(const runtime::Sample& sample) {
  Sides<runtime::Values> values;
  try {
    values.base = context_.runner.run(Side::Base, piece_, sample.feeds.base, Mode::AllValues);
  } catch (const Failure& failure) {
    if (!obstacle_) obstacle_ = unknown_for(failure);
    return false;
  }
  // How large values get says nothing where the weights are made up.
  if (context_.edits.loss > 0 && !context_.tally.overflow &&
      context_.runner.weights_used() != WeightsUsed::Seeded)
    context_.tally.overflow = find_overflow(context_.pair, values.base, sample.sized.shapes.head);

  std::optional<runtime::Values> head = run_head(sample);
  if (!head || !sample.misfit.empty()) return true;
  values.head = *std::move(head);
  if (!std::ranges::all_of(piece_.exits, [&](ValuePair exit) {
        return says_something(values.base.at(exit.base));
      })) {
    if (!obstacle_)
      obstacle_ = {Verdict::Unknown, "base computes nothing but NaN on generated inputs",
                   "Give tensors under measure.inputs in .archdiff.yml."};
    return false;
  }
  has_compared_ = true;
  if (context_.tally.results.verdict != Verdict::Broken &&
      !std::ranges::contains(context_.tally.results.sizes, sample.dims()))
    context_.tally.results.sizes.push_back(sample.dims());
  note_branches(values);
  compare(sample, std::move(values));
  return true;
}

std::optional<runtime::Values> WholeJudge::run_head(const runtime::Sample& sample) {
  const Pair& pair = context_.pair;
  try {
    // Only the optimizer and the memory planner rely on annotations.
    if (is_newly_misdeclared(pair, sample.sized.shapes)) {
      const runtime::Values optimized =
          context_.runner.run(Side::Head, piece_, sample.feeds.head, Mode::Optimized);
      runtime::Values plain =
          context_.runner.run(Side::Head, piece_, sample.feeds.head, Mode::AllValues);
      const auto is_kept = [&](ValuePair exit) {
        return agree(plain.at(exit.head), optimized.at(exit.head), {.loss = 0.02});
      };
      if (!std::ranges::all_of(piece_.exits, is_kept))
        context_.tally.add(
            {Verdict::Different,
             "head declares a wrong shape, and computes other values once it is optimized"});
      return plain;
    }
    return context_.runner.run(Side::Head, piece_, sample.feeds.head, Mode::AllValues);
  } catch (const Failure& failure) {
    // Where head takes other inputs than base, the fault may be in what we made up for them.
    const bool same_inputs =
        sample.misfit.empty() &&
        std::ranges::all_of(pair.matching.model_ports().inputs,
                            [](match::PortPair port) { return port.base != kNone; });
    if (failure.blames_model() && (same_inputs || failure.at_load)) {
      add_breakage(context_, sample, failure.what(), failure.culprit, !failure.at_load);
    } else if (!obstacle_) {
      obstacle_ = unknown_for(failure);
    }
    return std::nullopt;
  }
}

void WholeJudge::compare(const runtime::Sample& sample, Sides<runtime::Values> values) {
  const Pair& pair = context_.pair;
  const Tolerance tolerance{.loss = context_.edits.loss};
  bool agrees = true;
  for (const ValuePair exit : piece_.exits) {
    const std::string name(pair[Side::Head].values[exit.head].name);
    const runtime::Result& base = values.base.at(exit.base);
    const runtime::Result& head = values.head.at(exit.head);
    shifts_.add(name, base, head);
    agrees &= agree(base, head, tolerance);
    if (!have_same_shape(base, head))
      context_.tally.add(
          {Verdict::Different, fmt::format("the output {} has another shape", name)});
  }
  if (tolerance.loss > 0 && lossiest_ == kNone) lossiest_ = lossiest_node(pair, values);
  if (agrees) return;

  if (tolerance.loss > 0 && !sample.is_all_given && saturates(pair, context_.edits, values)) {
    context_.tally.add_for_all(
        {Verdict::Unknown,
         "generated inputs lie outside the range that the quantization was calibrated for",
         "Give real tensors under measure.inputs in .archdiff.yml."});
    return;
  }
  for (const Cause& cause :
       find_causes(context_, piece_, sample.feeds.head, std::move(values), tolerance, forced_))
    context_.tally.add(cause.outcome, cause.nodes);
}

void WholeJudge::note_branches(const Sides<runtime::Values>& values) {
  for (const Side side : kSides) {
    for (const NodeId node : piece_.nodes[side]) {
      const auto condition = values[side].find(context_.pair[side].nodes[node].input(0));
      if (is_among(context_.pair[side].op_of(node), "If") && condition != values[side].end() &&
          runtime::is_tensor(condition->second))
        branches_[side][node].insert(condition->second.front().bytes != std::string(1, '\0'));
    }
  }
}

void WholeJudge::conclude() {
  Results& results = context_.tally.results;
  results.outputs = shifts_.list();
  if (results.verdict == Verdict::Close && lossiest_ != kNone)
    results.node = describe(context_.pair[Side::Head], lossiest_);
  for (const Side side : kSides) {
    for (const auto& [node, taken] : branches_[side]) {
      if (taken.size() == 2 || context_.pair.matching.nodes[side][node] != kNone) continue;
      NodeLists nodes;
      nodes[side] = {node};
      context_.tally.add({Verdict::Unknown, "no input took one branch of an If that came or went",
                          "Give sizes under dims, or tensors under measure.inputs, that take it.",
                          describe(context_.pair[side], node)},
                         nodes);
    }
  }
}

}  // namespace archdiff::results
