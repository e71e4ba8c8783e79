#pragma once

#include <vector>

#include "match/growth.h"
#include "match/pairing.h"

namespace archdiff::match {

/// Decides which function is which, and opens the bodies of each pair for growth.
class FunctionPairing {
 public:
  FunctionPairing(Pairing& pairing, Growth& growth);

  void pair_by_identity();
  /// Pairs the functions that paired nodes call, if they resemble each other. False if none is new.
  bool pair_by_calls();
  /// Pairs the remaining ones that have the same content. False if there are none.
  bool pair_by_content();

  const Sides<std::vector<graph::FunctionId>>& partners() const { return partners_; }

 private:
  using Functions = Sides<graph::FunctionId>;

  bool are_unpaired(Functions functions) const;
  Pair bodies_of(Functions functions) const;
  void join(Functions functions);

  Pairing& pairing_;
  Growth& growth_;
  Sides<std::vector<graph::FunctionId>> partners_;
};

}  // namespace archdiff::match
