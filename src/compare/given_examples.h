#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "config/config.h"
#include "examples/example.h"

namespace archdiff::compare {

/// An example that a model is offered.
struct Offer {
  const examples::Example* example = nullptr;
  bool must_fit = false;  // this model, or another of those that are compared
};

/// The examples of the configuration and the command line, each read once.
class GivenExamples {
 public:
  /// Throws Error.
  explicit GivenExamples(const config::Config& config);

  /// One that is for all models may be meant for a model that is not compared, unless `has_all`.
  std::vector<Offer> offered_to(const std::string& model, bool has_all) const;

 private:
  using List = std::vector<const examples::Example*>;

  List read(const config::ModelSettings& settings, const std::filesystem::path& folder);
  void add(List& list, const std::vector<std::filesystem::path>& paths);
  examples::Example& keep(examples::Example example);

  std::deque<examples::Example> examples_;
  std::uint64_t bytes_ = 0;
  std::map<std::filesystem::path, examples::Example*> by_path_;
  std::map<std::map<std::string, std::filesystem::path>, const examples::Example*> measured_;
  List shared_;
  std::map<std::string, List> by_model_;
};

}  // namespace archdiff::compare
