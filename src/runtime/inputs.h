#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "graph/model.h"
#include "infer/symbols.h"
#include "match/matching.h"
#include "runtime/array.h"
#include "runtime/settings.h"
#include "support/sides.h"

namespace archdiff::runtime {

/// what() tells why no input could be made.
struct NoInput : std::runtime_error {
  using runtime_error::runtime_error;
};

/// Sizes for the symbols that the user gave none.
struct Guess {
  std::int64_t batch = 1;  // for a first axis
  std::int64_t other = 1;
};

/// Seeded inputs that are the same for both sides, and valid as far as names and readers tell.
class Inputs {
 public:
  /// Throws NoInput. `given` are the user's own tensors.
  Inputs(Sides<const graph::Model*> models, const match::Matching& matching, const Feeds& given,
         const graph::DimValues& dims, Guess guess);

  Feeds feeds(Side side, std::uint64_t seed, unsigned sample) const;

  const graph::DimValues& dims() const { return dims_; }
  /// Whether the inputs that both sides have are of the same shapes.
  bool comparable() const { return comparable_; }
  /// Whether both sides have just the same inputs.
  bool identical() const;
  bool all_given() const;

 private:
  struct Input {
    std::string name;
    std::string key;  // base's name, which an input keeps when it is renamed
    graph::DataType type = graph::DataType::Undefined;
    infer::Dims dims;
    const Array* given = nullptr;
    std::int64_t table_rows = 0;  // of the smallest table that it indexes on either side
    bool coarse = false;          // a side takes it in 16 bits
  };

  void add_side(Side side, Sides<const graph::Model*> models, const match::Matching& matching,
                const Feeds& given, infer::Symbols& symbols);
  void share_between_sides();
  Array generate(const Input& input, std::uint64_t seed, unsigned sample) const;

  Sides<std::vector<Input>> inputs_;
  graph::DimValues dims_;
  Guess guess_;
  bool has_cache_ = false;
  bool comparable_ = true;
};

}  // namespace archdiff::runtime
