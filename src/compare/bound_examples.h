#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compare/compare_files.h"
#include "judge/fidelity.h"

namespace archdiff::compare {

/// The examples of one sub-model: those that it is offered, and those beside its files.
class BoundExamples {
 public:
  /// A side without a model has null.
  BoundExamples(const FilePair& pair, Sides<const graph::Model*> models);

  std::vector<examples::Binding> for_both;
  std::vector<judge::Recorded> recorded;  // those with outputs
  Misfits misfits;
  std::vector<std::filesystem::path> files;  // beside the models, that are examples
  std::vector<std::string> warnings;

 private:
  void add_offered(const examples::Example& example);
  /// Null if it is none.
  const examples::Binding* read_own(const FilePair& pair, Side side,
                                    const exports::OwnExample& file);

  Sides<const graph::Model*> models_;
  std::vector<const graph::Model*> present_;
  std::deque<examples::Example> own_;
  std::deque<examples::Binding> bindings_;
};

}  // namespace archdiff::compare
