#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "infer/input_role.h"
#include "trials/trial.h"

namespace archdiff::trials {

/// what() names the value that cannot be made up.
struct NoInput : std::runtime_error {
  using runtime_error::runtime_error;
};

/// What a trial is fed.
struct Sample {
  Sides<runtime::Feeds> feeds;
  std::vector<Padded> padded;
  std::string misfit;  // an input that the sides take in other shapes
};

/// A size of the inputs that a scenario can choose.
struct Symbol {
  std::string name;
  infer::Axis::Kind kind = infer::Axis::Kind::Length;
  graph::SizeRange range;  // with 0 only for a cache or a list
};

/// The one generator of inputs, for whole models and for windows. Both sides get the same numbers,
/// which are valid as far as their readers tell.
class Inputs {
 public:
  Inputs(const Subject& subject, const graph::DimSettings& dims, std::uint64_t seed = 0,
         std::span<const examples::Binding> examples = {});

  /// Bends the scenario to the rules of the models' ops, and finds its sizes.
  Trial trial_of(std::shared_ptr<const Piece> piece, Scenario scenario) const;
  /// `from`, with one size changed, and those that follow from it.
  Scenario resized(const Trial& from, const std::string& symbol, std::int64_t size) const;

  /// Throws NoInput.
  Sample sample_of(const Trial& trial) const;

  const std::vector<Symbol>& symbols() const { return symbols_; }
  /// What a root may hold, if it is integers that a scenario can choose.
  std::optional<graph::SizeRange> range_of_root(const Trial& trial, ValuePair root) const;
  /// Unlike a position, it does not follow from the sizes.
  bool is_random(ValuePair root) const;
  /// The inputs that are true or false.
  const std::vector<std::string>& flags() const { return flags_; }
  /// Ways to fill the small integer inputs, each with the sizes that go with it.
  std::vector<Scenario> counted(const Trial& from) const;

  bool has_given_sizes() const;
  std::span<const examples::Binding> examples() const { return examples_; }

 private:
  enum class Kind : std::uint8_t { Real, Integer, Flag, Mask, Positions, Lengths, Rate };

  /// An input, as both sides together use it.
  struct Input {
    ValuePair values;
    std::string name;  // base's, which an input keeps when it is renamed
    infer::InputRole role;
    std::int64_t base_rows = 0;
    Kind kind = Kind::Real;
    bool has_default = true;
  };
  class Draw;

  Input describe(ValuePair values) const;
  const Input* input_at(ValuePair root) const;
  const runtime::Array* given(const Input& input, const Scenario& scenario) const;
  void find_symbols();
  bool is_counted(const Input& input) const;

  const Pair& pair_;
  const graph::DimSettings& dims_;
  std::uint64_t seed_;
  std::span<const examples::Binding> examples_;
  std::vector<Input> inputs_;
  Sides<std::map<ValueId, std::size_t>> positions_;  // in inputs_
  std::vector<infer::Axis> axes_;
  std::vector<Symbol> symbols_;
  std::vector<std::string> flags_;
  bool counts_tokens_ = false;
  mutable std::vector<std::tuple<infer::SizePlan, graph::DimValues, std::shared_ptr<const Sizing>>>
      sizings_;
};

}  // namespace archdiff::trials
