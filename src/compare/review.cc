#include "compare/review.h"

#include "export/discover.h"
#include "sources/locate.h"

namespace archdiff::compare {
namespace {

namespace fs = std::filesystem;

CompareOptions options_for(const std::string& model, const config::Config& config) {
  const config::ModelSettings& settings = config.settings_for(model);
  return {.ignore_weights = config.ignore.weights,
          .ignore_port_names = config.ignore.port_names,
          .ignore_results = config.ignore.results,
          .notes = {config.ignore.files, config.ignore.metadata ? std::vector<std::string>{"*"}
                                                                : config.ignore_metadata},
          .dims = settings.dims,
          .thresholds = settings.thresholds,
          .ceilings = settings.ceilings,
          .measure = settings.measure,
          .run_settings = settings.measure_settings};
}

}  // namespace

report::Report review(exports::ModelsByName models, const config::Config& config,
                      const Means& means) {
  std::vector<ModelJob> jobs;
  jobs.reserve(models.size());
  for (auto& [name, sides] : models) {
    jobs.push_back({name, std::move(sides), options_for(name, config)});
  }
  report::Report report = compare_models(jobs, means);
  if (config.ignore.weights) report.ignored.emplace_back("weights");
  if (config.ignore.port_names) report.ignored.emplace_back("port-names");
  if (config.ignore.results) report.ignored.emplace_back("results");
  if (config.ignore.metadata) report.ignored.emplace_back("metadata");
  if (config.ignore.files) report.ignored.emplace_back("files");
  return report;
}

report::Report review_paths(const Sides<fs::path>& paths, const config::Config& config,
                            const Means& means) {
  auto [models, unread] = exports::models_at(paths);
  report::Report report = review(std::move(models), config, means);
  sources::locate_by_traces(report);
  report.unread_files = std::move(unread);
  report.base.path = paths.base;
  report.head.path = paths.head;
  return report;
}

}  // namespace archdiff::compare
