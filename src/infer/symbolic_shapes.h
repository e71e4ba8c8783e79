#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "graph/model.h"
#include "infer/shapes.h"
#include "match/matching.h"
#include "support/sides.h"

namespace archdiff::infer {

/// The shapes of inner values in terms of the ports' symbols, for people to read. Nothing is
/// inferred until one is asked for.
class SymbolicShapes {
 public:
  SymbolicShapes(Sides<const graph::Model*> models, const match::Matching& matching)
      : models_(models), matching_(matching) {}

  /// Nothing where it is unknown. `value` may be kNone.
  std::optional<std::vector<graph::Dim>> of(Side side, graph::ValueId value) const;
  /// "[batch, past + seq, 64]", or empty.
  std::string text(Side side, graph::ValueId value) const;

 private:
  struct Trial {
    Sides<Shapes> shapes;
    Sides<std::vector<const Fact*>> facts;
  };

  const std::array<Trial, 2>& trials() const;

  Sides<const graph::Model*> models_;
  const match::Matching& matching_;
  mutable std::optional<std::array<Trial, 2>> trials_;
};

}  // namespace archdiff::infer
