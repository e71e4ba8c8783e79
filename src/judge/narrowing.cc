#include "judge/narrowing.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/text.h"
#include "trials/ordinary.h"

namespace archdiff::judge {
namespace {

using trials::Padding;
using trials::Scenario;
using Kind = infer::Axis::Kind;

constexpr trials::Cost kAllowance{5e10, 0x1p30};

class Narrower {
 public:
  Narrower(Bench& bench, const Observation& witness)
      : bench_(bench), inputs_(bench.inputs), outcome_(witness.outcome), best_(witness.trial) {}

  Narrowed narrow() && {
    const Scenario plain;
    const auto needs = [&](auto Scenario::*... features) {
      Scenario without = best_.scenario;
      ((without.*features = plain.*features), ...);
      return without != best_.scenario && !adopts(without);
    };
    if (needs(&Scenario::padding)) add_padding();
    if (needs(&Scenario::planted)) add_planted();
    const bool needs_scale = needs(&Scenario::scale);
    if (needs(&Scenario::has_zeros) || needs_scale) add_magnitude();
    if (!inputs_.flags().empty()) add_flags();
    if (needs(&Scenario::overrides_defaults))
      conditions_.emplace_back("when an input that has a default is fed");
    if (const examples::Binding* example = best_.scenario.example;
        example != nullptr && needs(&Scenario::example)) {
      conditions_.push_back("on the example " + example->example->name);
    } else if (best_.scenario.counts.empty()) {
      add_sizes();
    }
    constexpr std::string_view kWhere = "where ";
    for (std::size_t at = conditions_.size(); at-- > 1;) {
      if (conditions_[at - 1].starts_with(kWhere) && conditions_[at].starts_with(kWhere))
        conditions_[at].erase(0, kWhere.size());
    }
    return {best_, fmt::to_string(fmt::join(conditions_, " and "))};
  }

 private:
  /// Nothing if base has no answer, or that costs too much.
  std::optional<bool> shows(const Scenario& scenario) {
    const Trial trial = trial_of(scenario);
    const trials::Cost sum = spent_ + trial.cost(bench_.pair);
    const auto is_bent = [&](const auto& size) {
      return !std::ranges::contains(trial.sizing->dims, size);
    };
    if (!sum.fits(kAllowance) || std::ranges::any_of(scenario.pinned, is_bent)) return std::nullopt;
    spent_ = sum;
    const Observation seen = bench_.observe(trial).observation;
    if (seen.errors.base || seen.outcome < Outcome::Failed) return std::nullopt;
    if (seen.outcome != outcome_ && seen.outcome != Outcome::Agreed) return std::nullopt;
    return seen.outcome == outcome_;
  }

  Trial trial_of(const Scenario& scenario) const {
    Trial trial = inputs_.trial_of(best_.piece, scenario);
    trial.modes = best_.modes;
    return trial;
  }

  bool adopts(const Scenario& scenario) {
    const bool does_show = shows(scenario) == true;
    if (does_show) best_ = trial_of(scenario);
    return does_show;
  }

  void add_padding() {
    const Padding padding = best_.scenario.padding;
    conditions_.emplace_back(padding == Padding::Left    ? "with a left-padded row"
                             : padding == Padding::Right ? "with a row that is padded at its end"
                                                         : "with a row that is all padding");
  }

  void add_planted() {
    const auto& [root, number, is_everywhere] = *best_.scenario.planted;
    const ValuePair values = root ? best_.piece->roots[*root] : ValuePair{kNone, kNone};
    const Side side = values.head == kNone ? Side::Base : Side::Head;
    conditions_.push_back(root ? fmt::format("where {} holds {}",
                                             bench_.pair[side].values[values[side]].name,
                                             with_commas(infer::to_integer(number)))
                               : fmt::format("on the value {:g}", number));
  }

  void add_magnitude() {
    const double scale = std::abs(best_.scenario.scale);
    const auto is_real = [&](ValuePair root) {
      return root.base != kNone && bench_.subject.layouts.base.is_data[root.base];
    };
    const bool has_zeros = scale == 0 || best_.scenario.has_zeros;
    if (has_zeros && std::ranges::none_of(best_.piece->roots, is_real)) {
      conditions_.emplace_back("where integer inputs hold 0 and 1");
    } else if (!best_.piece->is_whole()) {
      // What a window was fed means nothing to a user, who cannot feed it.
      conditions_.emplace_back("for some inputs only");
    } else if (has_zeros) {
      conditions_.emplace_back("where inputs hold zeros");
    } else if (scale == 1) {
      conditions_.emplace_back("where all inputs are negative");
    } else if (scale > 1) {
      conditions_.push_back("where input values reach " +
                            with_commas(infer::to_integer(2 * scale)));
    } else {
      conditions_.push_back(fmt::format("where input values are as small as {:.1g}", scale));
    }
  }

  void add_flags() {
    for (unsigned bit = 1; const std::string& name : inputs_.flags() | std::views::take(4)) {
      Scenario flipped = best_.scenario;
      flipped.cleared_flags ^= bit;
      if (shows(flipped) == false)
        conditions_.push_back(
            fmt::format("where {} is {}", name, (flipped.cleared_flags & bit) != 0));
      bit *= 2;
    }
  }

  std::int64_t size_of(const trials::Symbol& symbol) const {
    const auto found = best_.sizing->dims.find(symbol.name);
    return found == best_.sizing->dims.end() ? 0 : found->second;
  }

  Scenario resized(const trials::Symbol& symbol, std::int64_t size) const {
    Scenario scenario = inputs_.resized(best_, symbol.name, size);
    scenario.is_given = false;
    return scenario;
  }

  /// Sizes at which the fault does not show.
  std::optional<graph::DimValues> harmless_sizes() {
    std::vector<Scenario> others = trials::first_scenarios();
    for (Scenario& other : others) {
      const infer::SizePlan plan = other.plan;
      other = best_.scenario;
      std::tie(other.plan, other.pinned, other.is_given) =
          std::tuple(plan, graph::DimValues(), false);
      const Trial trial = trial_of(other);
      if (trial.sizing != best_.sizing && shows(other) == false) return trial.sizing->dims;
    }
    return std::nullopt;
  }

  void add_sizes() {
    const std::optional<graph::DimValues> harmless = harmless_sizes();
    if (!harmless) return;
    std::vector<const trials::Symbol*> needed;
    for (const trials::Symbol& symbol : inputs_.symbols()) {
      const auto other = harmless->find(symbol.name);
      if (other == harmless->end() || other->second == size_of(symbol)) continue;
      const Scenario scenario = resized(symbol, other->second);
      const std::optional<bool> does_show = shows(scenario);
      if (does_show == false) needed.push_back(&symbol);
      if (does_show == true && other->second < size_of(symbol)) best_ = trial_of(scenario);
    }
    // A padded row needs some length, and so does much else. That is no condition.
    std::erase_if(needed, [&](const trials::Symbol* symbol) {
      return harmless->at(symbol->name) == 1 && size_of(*symbol) > 1 && size_of(*symbol) <= 32 &&
             (symbol->kind != Kind::Batch || !conditions_.empty() || outcome_ != Outcome::Failed) &&
             shows(resized(*symbol, size_of(*symbol) + 1)) == true &&
             (!conditions_.empty() || shows(resized(*symbol, 2)) != false);
    });
    for (const trials::Symbol* symbol : needed)
      conditions_.push_back(condition_on(*symbol, harmless->at(symbol->name)));
  }

  std::string condition_on(const trials::Symbol& symbol, std::int64_t harmless) {
    const std::int64_t size = size_of(symbol);
    const auto shows_at = [&](std::int64_t other) {
      return symbol.range.contains(other) ? shows(resized(symbol, other)) : std::nullopt;
    };
    const auto where = [&](std::string_view what) {
      return fmt::format("where {} is {}", symbol.name, what);
    };
    const std::optional<bool> next = size == 0 ? std::nullopt : shows_at(size + 1);
    if (next == false && shows_at(size + 2) == true && shows_at(size + 3) == false)
      return where(size % 2 == 0 ? "even" : "odd");
    if (size > 0 && next != false && shows_at(harmless + 1) == true && harmless > 1 &&
        shows_at(harmless - 1) == true && shows_at(2 * harmless) == true)
      return where(fmt::format("not {}", with_commas(harmless)));
    if (size < harmless || next == false || shows_at(((size / 64) + 1) * 64) == false)
      return where(with_commas(size));

    for (std::int64_t middle = size - 1; size_of(symbol) > harmless + 1;
         middle = std::midpoint(harmless, size_of(symbol))) {
      const std::optional<bool> does_show = shows_at(middle);
      if (!does_show) return where(with_commas(size_of(symbol)));
      if (*does_show) best_ = trial_of(resized(symbol, middle));
      if (!*does_show) harmless = middle;
    }
    // With a cache, what counts is the tokens in it and the new ones together.
    const auto& symbols = inputs_.symbols();
    const auto past = std::ranges::find(symbols, Kind::Past, &trials::Symbol::kind);
    const auto added = std::ranges::find(symbols, Kind::Length, &trials::Symbol::kind);
    if (past != symbols.end() && added != symbols.end() &&
        (&*past == &symbol || &*added == &symbol))
      return fmt::format("past {} tokens", with_commas(size_of(*past) + size_of(*added) - 1));
    return where(fmt::format("above {}", with_commas(harmless)));
  }

  Bench& bench_;
  const trials::Inputs& inputs_;
  Outcome outcome_;
  Trial best_;
  trials::Cost spent_;
  std::vector<std::string> conditions_;
};

}  // namespace

Narrowed narrow(Bench& bench, const Observation& witness) {
  const auto& error = witness.errors.head;
  // Each further crash or limit would cost a worker, or all the time.
  if (error && (error->at_load || error->kind != runtime::RunError::Kind::Refused))
    return {witness.trial};
  return Narrower(bench, witness).narrow();
}

}  // namespace archdiff::judge
