#include "compare/review.h"

#include <algorithm>
#include <ranges>

#include "export/discover.h"
#include "sources/locate.h"

namespace archdiff::compare {

Reviewer::Reviewer(const config::Config& config, Means means)
    : config_(config), means_(std::move(means)), examples_(config) {
  const auto deploys = [](const config::ModelSettings& settings) {
    return !settings.deployments.empty();
  };
  if (deploys(config.settings) ||
      std::ranges::any_of(config.settings_by_model | std::views::values, deploys))
    tables_ = targets::read_tables();
}

CompareOptions Reviewer::options_for(const std::string& model, bool are_all) const {
  const config::ModelSettings& settings = config_.settings_for(model);
  std::vector<const targets::Table*> targets;
  targets.reserve(settings.deployments.size());
  for (const std::string& name : settings.deployments)
    targets.push_back(&*std::ranges::find(tables_, name, &targets::Table::name));
  return {.ignore_weights = config_.ignore.weights,
          .ignore_port_names = config_.ignore.port_names,
          .ignore_results = config_.ignore.results,
          .notes = {config_.ignore.files, config_.ignore.metadata ? std::vector<std::string>{"*"}
                                                                  : config_.ignore_metadata},
          .dims = settings.dims,
          .thresholds = settings.thresholds,
          .ceilings = settings.ceilings,
          .examples = examples_.offered_to(model, are_all),
          .precision = settings.precision,
          .targets = std::move(targets),
          .tables = tables_,
          .measure = settings.measure,
          .run_settings = settings.measure_settings};
}

report::Report Reviewer::review(exports::ModelsByName models, bool are_all) const {
  std::vector<ModelJob> jobs;
  jobs.reserve(models.size());
  for (auto& [name, sides] : models) {
    jobs.push_back({name, std::move(sides), options_for(name, are_all)});
  }
  report::Report report = compare_models(jobs, means_);
  if (!are_all) report.warnings.clear();  // a model that was not compared may have those sizes
  if (config_.ignore.weights) report.ignored.emplace_back("weights");
  if (config_.ignore.port_names) report.ignored.emplace_back("port-names");
  if (config_.ignore.results) report.ignored.emplace_back("results");
  if (config_.ignore.metadata) report.ignored.emplace_back("metadata");
  if (config_.ignore.files) report.ignored.emplace_back("files");
  return report;
}

report::Report Reviewer::review(const Sides<std::filesystem::path>& paths) const {
  auto [models, unread] = exports::models_at(paths);
  report::Report report = review(std::move(models), /*are_all=*/true);
  sources::locate_by_traces(report);
  report.unread_files = std::move(unread);
  report.base.path = paths.base;
  report.head.path = paths.head;
  return report;
}

}  // namespace archdiff::compare
