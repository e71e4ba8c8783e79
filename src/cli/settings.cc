#include "cli/settings.h"

namespace archdiff::cli {

config::Config load_settings(const std::filesystem::path& file, const ComparisonOptions& flags) {
  config::Config config = config::load_config(file);
  if (flags.ignore) config.ignore = *flags.ignore;
  if (flags.fail_on) config.fail_on = flags.fail_on;
  const auto apply_flags = [&](config::Comparison& comparison) {
    for (const auto& [name, size] : flags.dims) comparison.dims[name] = size;
    comparison.measure |= flags.measure;
  };
  apply_flags(config.comparison);
  for (auto& [model, comparison] : config.comparison_by_model) apply_flags(comparison);
  return config;
}

}  // namespace archdiff::cli
