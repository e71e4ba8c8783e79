#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "examples/example.h"
#include "graph/model.h"

namespace archdiff::examples {

/// An example's arrays by the names of ports. It must not outlive the example.
struct Binding {
  using Arrays = std::map<std::string, const runtime::Array*, std::less<>>;

  const Example* example = nullptr;
  Arrays inputs;
  Arrays outputs;                   // what the source model computed
  std::vector<std::string> strays;  // arrays that no port takes
};

/// To the ports of any of `models`, which are the sides of one.
Binding bind(const Example& example, std::span<const graph::Model* const> models);

/// The inputs that a model needs, and that have no array.
std::vector<std::string> missing_inputs(const Binding& binding, const graph::Model& model);

/// Why it was not meant for this model, as in "it has no input 'pixels'". An example may lack
/// inputs, or hold more, such as labels. Both together are a slip.
std::optional<std::string> misnamed(const Binding& binding, const graph::Model& model);

/// That, or else an array whose type or shape its input does not take.
std::optional<std::string> misfit(const Binding& binding, const graph::Model& model);

}  // namespace archdiff::examples
