#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>

#include "graph/size_expression.h"
#include "graph/type.h"
#include "support/sides.h"

namespace archdiff::diff {

using TypePair = Sides<graph::Type>;

/// How far a port's declared type binds.
enum class Declaration : std::uint8_t {
  Input,   // it says what callers may pass
  Output,  // an exporter may make up a name for a size that it could not work out
  Inner,   // of a subgraph or function: what one side leaves undeclared does not count
};

/// Compares the types of a graph's ports, up to a consistent renaming of symbolic dimensions and
/// the spelling of size expressions. An unnamed dimension counts as a symbol that is used nowhere
/// else.
class SymbolRenaming {
 public:
  /// Takes the renaming that most dimensions agree with, so that the odd port out gets the record.
  /// A symbol that `outer` has renamed must follow it. The last `outputs` ports are the model's.
  SymbolRenaming(std::span<const TypePair> ports, std::size_t outputs, const SymbolRenaming* outer);

  bool same_type(const TypePair& types, Declaration declaration) const;

 private:
  using Expressions = Sides<graph::SizeExpression>;

  Expressions parse(const graph::Dim& base, const graph::Dim& head) const;
  void rename(const std::string& base, const std::string& head);
  void rename_within(const Expressions& sizes);
  bool same_size(const Expressions& sizes) const;
  bool is_placeholder(Side side, const std::string& symbol) const;
  bool differ_in_placeholders(const Expressions& sizes) const;
  bool same_dim(const graph::Dim& base, const graph::Dim& head, Declaration declaration) const;

  Sides<graph::SymbolSet> known_;
  Sides<graph::SymbolSet> bound_;  // by the inputs
  Sides<std::map<std::string, int>> uses_;
  std::map<std::string, std::string> renamed_;
  std::set<std::string> taken_;  // of head
};

}  // namespace archdiff::diff
