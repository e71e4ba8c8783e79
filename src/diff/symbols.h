#pragma once

#include <map>
#include <set>
#include <span>
#include <string>

#include "graph/size_expression.h"
#include "graph/type.h"
#include "support/sides.h"

namespace archdiff::diff {

using TypePair = Sides<graph::Type>;

/// Compares the types of a graph's ports, up to a consistent renaming of symbolic dimensions and
/// the spelling of size expressions. An unnamed dimension counts as a symbol that is used nowhere
/// else.
class SymbolRenaming {
 public:
  /// Takes the renaming that most dimensions agree with, so that the odd port out gets the record.
  /// A symbol that `outer` has renamed must follow it.
  SymbolRenaming(std::span<const TypePair> ports, const SymbolRenaming* outer);

  /// `lenient`: what one side leaves undeclared does not count.
  bool same_type(const TypePair& types, bool lenient) const;

 private:
  using Expressions = Sides<graph::SizeExpression>;

  Expressions parse(const graph::Dim& base, const graph::Dim& head) const;
  void rename(const std::string& base, const std::string& head);
  void rename_within(const Expressions& sizes);
  bool same_size(const Expressions& sizes) const;
  bool same_dim(const graph::Dim& base, const graph::Dim& head, bool lenient) const;

  Sides<graph::SymbolSet> known_;
  Sides<std::map<std::string, int>> uses_;
  std::map<std::string, std::string> renamed_;
  std::set<std::string> taken_;  // of head
};

}  // namespace archdiff::diff
