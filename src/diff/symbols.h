#pragma once

#include <map>
#include <span>
#include <string>

#include "graph/type.h"
#include "support/sides.h"

namespace archdiff::diff {

using TypePair = Sides<graph::Type>;

/// Compares the types of a graph's ports, up to a consistent renaming of symbolic dimensions. An
/// unnamed dimension counts as a symbol that is used nowhere else.
class SymbolRenaming {
 public:
  /// Takes the renaming that most dimensions agree with, so that the odd port out gets the record.
  /// A symbol that `outer` has renamed must follow it.
  SymbolRenaming(std::span<const TypePair> ports, const SymbolRenaming* outer);

  /// `lenient`: what one side leaves undeclared does not count.
  bool same_type(const TypePair& types, bool lenient) const;

 private:
  bool same_dim(const graph::Dim& base, const graph::Dim& head, bool lenient) const;

  Sides<std::map<std::string, int>> uses_;
  std::map<std::string, std::string> renamed_;
};

}  // namespace archdiff::diff
