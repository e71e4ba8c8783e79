#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "infer/sizes.h"
#include "runtime/array.h"
#include "runtime/settings.h"

namespace archdiff::runtime {

/// what() tells why no input could be made.
struct NoInput : std::runtime_error {
  using runtime_error::runtime_error;
};

/// One way to choose sizes and values.
struct SamplePlan {
  infer::SizePlan sizes;
  bool is_padded = false;    // masks have some zeros
  bool is_positive = false;  // for the sake of roots and logarithms
  bool is_given = false;     // the user's sizes and tensors count
  bool is_spare = false;     // it is for when base does not run on the others
  unsigned number = 0;
};

/// Inputs for both sides.
struct Sample {
  SamplePlan plan;
  infer::Sized sized;
  Sides<Feeds> feeds;
  /// An input that both sides have, in shapes that nothing suits both of. Empty if there is none.
  std::string misfit;
  bool is_all_given = false;

  /// Of the symbols in the inputs.
  graph::DimValues dims() const;
};

/// Seeded inputs that are the same for both sides, and valid as far as their readers tell.
class Samples {
 public:
  /// Throws Error for a fault in the user's own tensor files.
  Samples(Sides<const graph::Model*> models, const match::Matching& matching,
          const graph::DimSettings& dims, const Settings& settings);

  /// Each symbol is 1 in one of those that are not spare, and has two other sizes in two more.
  static std::vector<SamplePlan> plans(bool is_given);

  /// Throws NoInput.
  Sample make(const SamplePlan& plan) const;

  bool has_given_sizes() const { return !dims_.sizes.empty() || !tensors_.empty(); }
  bool has_given_tensors() const { return !tensors_.empty(); }
  /// Of the user's tensors, those that name no input.
  std::vector<std::string> unused_tensors() const;

 private:
  const Array* tensor_for(match::PortPair input) const;

  Sides<const graph::Model*> models_;
  const match::Matching& matching_;
  const graph::DimSettings& dims_;
  std::uint64_t seed_;
  std::map<std::string, Array> tensors_;
};

/// In (-2, 2), or in (0, 2). It depends on nothing but `key` and `index`, and is exact in float16
/// if it is to be `coarse`.
double random_real(std::uint64_t key, std::uint64_t index, bool coarse, bool positive);

}  // namespace archdiff::runtime
