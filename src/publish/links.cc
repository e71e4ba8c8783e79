#include "publish/links.h"

#include <fmt/format.h>

#include "forge/url.h"
#include "support/text.h"

// A saved report may be forged, so nothing in it may lead a link out of the repository.
namespace archdiff::publish {
namespace {

constexpr std::size_t kMaxAddressBytes = 1'000;

std::string encoded_path(std::string_view path) {
  std::string encoded;
  for (const std::string_view step : split(path, '/')) {
    if (step.empty() || step == "." || step == "..") return {};
    encoded += "/" + forge::percent_encode(step);
  }
  return encoded;
}

std::string commit_url(const report::Source& source, const forge::CiContext& ci) {
  const std::optional<forge::Url> files = forge::parse_url(ci.files_url);
  const bool is_commit = !source.sha.empty() && !source.uncommitted &&
                         source.sha.find_first_not_of("0123456789abcdef") == std::string::npos;
  if (!is_commit || !files || !files->credentials.empty() ||
      ci.files_url.find_first_of(" ()<>\\") != std::string::npos)
    return {};
  return fmt::format("{}/{}", ci.files_url, source.sha);
}

}  // namespace

render::Linker linker_for(const report::Report& report, const forge::CiContext& ci,
                          bool head_is_local) {
  const Sides<std::string> commits{commit_url(report.base, ci),
                                   head_is_local ? "" : commit_url(report.head, ci)};
  return [commits](const report::SourceLine& source) -> std::string {
    const std::string path = encoded_path(source.path);
    if (commits[source.side].empty() || path.empty()) return {};
    const std::string address = fmt::format("{}{}#L{}", commits[source.side], path, source.line);
    return address.size() <= kMaxAddressBytes ? address : "";
  };
}

}  // namespace archdiff::publish
