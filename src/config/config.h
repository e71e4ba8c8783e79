#pragma once

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/comment_mode.h"
#include "infer/shapes.h"
#include "metrics/metric.h"
#include "report/report.h"
#include "results/loss_limit.h"
#include "runtime/settings.h"

// .archdiff.yml as checked settings. Paths and patterns in it are relative to its folder.
namespace archdiff::config {

inline constexpr std::string_view kFileName = ".archdiff.yml";
inline constexpr std::size_t kMaxFileBytes = std::size_t{1} << 20U;

struct Ignored {
  bool weights = false;
  bool port_names = false;
  bool results = false;
  bool metadata = false;
  bool files = false;
};

/// A pattern of paths, and where it was written.
struct Pattern {
  std::string text;
  std::string origin;
};

/// What may be set for all models or for one.
struct ModelSettings {
  metrics::Thresholds thresholds = metrics::default_thresholds();
  metrics::OpCeilings ceilings;
  graph::DimSettings dims;
  std::vector<Pattern> examples;  // a model's own come after those at the top
  results::OwnLimits precision;
  std::vector<std::string> deployments;  // the key `targets`
  bool measure = false;
  runtime::Settings measure_settings;
};

/// Where models come from: one entry of `models`, or the top-level `export` or `files`.
struct Target {
  std::string name;  // empty: it gives any number of models, each named by its first folder
  std::string export_command;
  std::vector<std::string> files;
  std::vector<std::string> paths;
  int line = 0;

  bool has_source() const { return !export_command.empty() || !files.empty(); }
};

struct Config {
  std::filesystem::path file;  // empty where there is none
  std::vector<Target> targets;
  std::vector<std::string> paths;  // count for every target, beside its own
  std::string setup;
  std::vector<std::string> python_path{".", "src"};
  std::vector<std::string> from_head;
  std::vector<std::string> link;
  std::optional<std::vector<std::string>> lfs;  // what commands need; without it, everything
  unsigned jobs = 1;
  std::chrono::seconds timeout = std::chrono::hours(1);
  std::vector<std::filesystem::path> example_paths;  // of the command line
  ModelSettings settings;
  std::map<std::string, ModelSettings> settings_by_model;  // its own settings over those at the top
  Ignored ignore;
  std::vector<std::string> ignore_metadata;          // keys, with * and ?
  std::optional<std::vector<report::Gate>> fail_on;  // each command has its own default
  CommentMode comment = CommentMode::Always;
  std::string accept_label = "archdiff:accept";

  bool runs_command_for(const Target& target) const {
    return !setup.empty() || !target.export_command.empty();
  }
  const ModelSettings& settings_for(const std::string& model) const {
    const auto own = settings_by_model.find(model);
    return own == settings_by_model.end() ? settings : own->second;
  }
};

/// Throws Error, with the line, for an unknown key or a bad value.
Config parse_config(std::string_view text, const std::filesystem::path& file);

/// Reads `file`. If that is empty, reads the nearest .archdiff.yml from the current folder up to
/// the top of its checkout, and gives the defaults where there is none.
Config load_config(const std::filesystem::path& file);

}  // namespace archdiff::config
