#include "cli/settings.h"

#include "config/values.h"

namespace archdiff::cli {

config::Config load_settings(const std::filesystem::path& file, const ComparisonOptions& flags) {
  config::Config config = config::load_config(file);
  if (flags.ignore) config.ignore = *flags.ignore;
  if (flags.fail_on) config.fail_on = flags.fail_on;
  config.example_paths = flags.examples;
  const auto apply_flags = [&](config::ModelSettings& settings) {
    settings.dims.override_with(flags.dims);
    config::check_sizes(settings.dims, flags.dims.sizes.empty() ? "--sizes" : "--dim");
    settings.measure |= flags.measure;
    if (!flags.targets.empty()) settings.deployments = flags.targets;
  };
  apply_flags(config.settings);
  for (auto& [model, settings] : config.settings_by_model) apply_flags(settings);
  return config;
}

}  // namespace archdiff::cli
