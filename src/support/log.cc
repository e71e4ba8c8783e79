#include "support/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "support/text.h"

namespace archdiff {

Log::Log(std::vector<std::string> secrets)
    : logger_(std::make_shared<spdlog::logger>("archdiff",
                                               std::make_shared<spdlog::sinks::stderr_sink_mt>())),
      secrets_(std::move(secrets)) {
  std::erase(secrets_, "");
  logger_->set_pattern("%n: %v");
}

void Log::progress(std::string_view message) const {
  logger_->log(spdlog::level::info, printable(mask(std::string(message))));
}

void Log::warning(std::string_view message) const {
  logger_->log(spdlog::level::warn, "warning: " + printable(mask(std::string(message))));
}

void Log::error(std::string_view message) const {
  logger_->log(spdlog::level::err, "error: " + printable(mask(std::string(message))));
}

std::string Log::mask(std::string text) const {
  constexpr std::string_view stars = "***";
  for (const std::string& secret : secrets_) {
    for (auto at = text.find(secret); at != std::string::npos;
         at = text.find(secret, at + stars.size())) {
      text.replace(at, secret.size(), stars);
    }
  }
  return text;
}

}  // namespace archdiff
