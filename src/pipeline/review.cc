#include "pipeline/review.h"

#include <fmt/format.h>

#include "pipeline/discover.h"
#include "support/error.h"

namespace archdiff::pipeline {
namespace {

namespace fs = std::filesystem;

CompareOptions options_for(const std::string& model, const config::Config& config) {
  const config::Comparison& settings = config.comparison_for(model);
  return {.ignore_weights = config.ignore.weights,
          .ignore_port_names = config.ignore.port_names,
          .dims = settings.dims,
          .thresholds = settings.thresholds,
          .measure = settings.measure ? std::optional(settings.measure_settings) : std::nullopt};
}

bool is_folder(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) {
    throw Error(path.string(), "cannot be read: " + error.message(),
                "Check the path and its permissions.");
  }
  return fs::is_directory(status);
}

ModelsByName models_at(const Sides<fs::path>& paths) {
  const bool folders = is_folder(paths.base);
  const std::string both = fmt::format("{} and {}", paths.base.string(), paths.head.string());
  if (folders != is_folder(paths.head)) {
    throw Error(both, "one is a file and the other a folder", "Give two files or two folders.");
  }
  ModelsByName models;
  for (const Side side : kSides) {
    const fs::path& path = paths[side];
    if (!folders) {
      models[paths.head.stem()][side].files = {{"model", path, path}};
      continue;
    }
    for (auto& [name, files] : name_files(find_in_folder(path, path))) {
      models[name][side].files = std::move(files);
    }
  }
  if (models.empty()) {
    throw Error(both, "hold no model",
                "Give folders with .onnx, .onnxtxt, .textproto or .onnxjson files.");
  }
  return models;
}

}  // namespace

report::Report review(ModelsByName models, const config::Config& config, unsigned threads) {
  std::vector<ModelJob> jobs;
  jobs.reserve(models.size());
  for (auto& [name, sides] : models) {
    jobs.push_back({name, std::move(sides), options_for(name, config)});
  }
  report::Report report{.models = compare_models(jobs, threads)};
  if (config.ignore.weights) report.ignored.emplace_back("weights");
  if (config.ignore.port_names) report.ignored.emplace_back("port-names");
  return report;
}

report::Report review_paths(const Sides<fs::path>& paths, const config::Config& config,
                            unsigned threads) {
  report::Report report = review(models_at(paths), config, threads);
  report.base.path = paths.base;
  report.head.path = paths.head;
  return report;
}

}  // namespace archdiff::pipeline
