#include "judge/fidelity.h"

#include <algorithm>
#include <expected>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "judge/workbench.h"
#include "results/loss.h"
#include "trials/ordinary.h"

namespace archdiff::judge {
namespace {

using results::Infidelity;

/// Ten times what we allow between two models, since the source ran on other kernels altogether.
constexpr double kOtherKernels = 1e-3;
constexpr double kMuchWorse = 10;

class Checker {
 public:
  Checker(const Pair& pair, const Sides<infer::Shapes>& shapes, const RunnerFor& runner_for,
          const Options& options)
      : pair_(pair),
        limits_(options.limits),
        workbench_(pair, shapes, runner_for, options),
        piece_(std::make_shared<const trials::Piece>(trials::whole_models(pair))) {}

  /// Nothing if the side reproduces it. The error says why that is not known, if that is news.
  std::expected<std::optional<Infidelity>, std::string> check(Side side,
                                                              const examples::Binding& example) {
    const graph::Model& model = pair_[side];
    if (pair_.ignores_weights || !std::ranges::all_of(model.tensors, &graph::Tensor::has_data))
      return std::unexpected(pair_.ignores_weights ? "" : "its weights have no values");
    const auto piece = std::make_shared<trials::Piece>(*piece_);
    piece->sides[side].outputs.clear();
    for (const graph::Port& port : model.main().outputs)
      piece->sides[side].outputs.push_back(port.value);
    const Trial trial =
        workbench_.inputs.trial_of(piece, trials::given_scenarios(&example).front());
    if (const auto missing = missing_from(side, example); !missing.empty())
      return std::unexpected(fmt::format("it has no array for {}", missing));
    trials::Sample sample;
    try {
      sample = workbench_.inputs.sample_of(trial);
    } catch (const trials::NoInput& error) {
      return std::unexpected(reason_for(Cause::NoInput, side, error.what()));
    }
    Sides<bool> sides{};
    sides[side] = true;
    const runtime::Run run = std::move(workbench_.bench.run(trial, sample, sides)[side]);
    if (run.error && !run.error->blames_model()) return std::unexpected(run.error->what());
    if (run.error) return Infidelity{example.example->name, "", HUGE_VAL, run.error->what()};

    std::optional<Infidelity> worst;
    for (const auto& [value, result] : std::map(run.values.begin(), run.values.end())) {
      const runtime::Array* recorded = recorded_for(side, value, example);
      std::optional<Infidelity> found;
      if (recorded != nullptr && runtime::is_tensor(result))
        found = compare(side, std::string(model.values[value].name), {*recorded}, result, sample);
      if (found && (!worst || found->relative > worst->relative)) worst = std::move(found);
    }
    // No two runs of such a model agree.
    const auto draws = [&](NodeId node) { return draws_numbers(model, node); };
    if (worst && std::ranges::any_of(model.main().nodes, draws)) return std::unexpected("");
    if (worst) worst->example = example.example->name;
    return worst;
  }

 private:
  /// A port may have been renamed since the example was made.
  const runtime::Array* find(const examples::Binding::Arrays& arrays, Side side,
                             ValuePair values) const {
    for (const Side each : {side, opposite(side)}) {
      const auto found =
          values[each] == kNone ? arrays.end() : arrays.find(pair_[each].values[values[each]].name);
      if (found != arrays.end()) return found->second;
    }
    return nullptr;
  }

  std::string_view missing_from(Side side, const examples::Binding& example) const {
    for (const ValuePair root : piece_->roots) {
      if (root[side] != kNone && pair_[side].values[root[side]].tensor == kNone &&
          find(example.inputs, side, root) == nullptr)
        return pair_[side].values[root[side]].name;
    }
    return {};
  }

  const runtime::Array* recorded_for(Side side, graph::ValueId value,
                                     const examples::Binding& example) const {
    ValuePair values{kNone, kNone};
    values[side] = value;
    for (const ValuePair exit : piece_->exits) {
      if (exit[side] == value) values = exit;
    }
    return find(example.outputs, side, values);
  }

  std::optional<Infidelity> compare(Side side, const std::string& name,
                                    const runtime::Result& recorded, const runtime::Result& result,
                                    const trials::Sample& sample) const {
    const results::Tolerance tolerance{.relative = kOtherKernels,
                                       .floor = 1e-6,
                                       .is_score = results::may_hold_masks(recorded),
                                       .padded = sample.padded};
    const results::Gap gap = gap_between(recorded, result, tolerance);
    if (gap.agrees) return std::nullopt;
    results::Loss loss(name, results::Loss::Choices::None);
    loss.add(recorded, result, tolerance);
    const precision::Grain grain = precision::grain_of(pair_[side]);
    if (grain != precision::Grain::Exact && gap.has_same_shape &&
        !loss.objection(results::loss_limit(grain, limits_)))
      return std::nullopt;

    Infidelity found{.output = name, .relative = loss.shift().relative};
    if (!gap.has_same_shape) {
      found.trouble =
          fmt::format("has the shape [{}] in place of [{}]", fmt::join(result.front().dims, ", "),
                      fmt::join(recorded.front().dims, ", "));
    } else if (gap.new_nans + gap.new_infinities > 0) {
      found.trouble = "has a NaN or an infinity";
    } else if (found.relative == 0) {
      found.trouble = "has other values";
    }
    if (!found.trouble.empty()) found.relative = HUGE_VAL;
    return found;
  }

  const Pair& pair_;
  results::OwnLimits limits_;
  Workbench workbench_;
  std::shared_ptr<const trials::Piece> piece_;
};

}  // namespace

Fidelity check_fidelity(const Pair& pair, const Sides<infer::Shapes>& shapes,
                        std::span<const Recorded> recorded, const RunnerFor& runner_for,
                        const Options& options) {
  Fidelity fidelity;
  if (recorded.empty()) return fidelity;
  Checker checker(pair, shapes, runner_for, options);
  for (const auto [base, head] : recorded) {
    const auto found = checker.check(Side::Head, *head);
    if (!found && !found.error().empty()) {
      fidelity.warnings.push_back(fmt::format("head was not held to the example {}: {}",
                                              head->example->name, found.error()));
    }
    if (!found || !*found) continue;
    // A base that was a little off excuses no head that is far off.
    const auto before =
        base == nullptr ? std::nullopt : checker.check(Side::Base, *base).value_or(std::nullopt);
    if (!before || (*found)->relative > kMuchWorse * before->relative)
      fidelity.lost.push_back(**found);
  }
  return fidelity;
}

}  // namespace archdiff::judge
