#include <algorithm>
#include <array>

#include "forge/base64.h"
#include "forge/ci_context.h"
#include "support/text.h"

namespace archdiff::forge {
namespace {

constexpr auto kTokenVariables = std::to_array<std::string_view>({
    "GITHUB_TOKEN",
    "GH_TOKEN",
    "GITHUB_ENTERPRISE_TOKEN",
    "GH_ENTERPRISE_TOKEN",
    "ACTIONS_RUNTIME_TOKEN",
    "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
    "GITLAB_TOKEN",
    "CI_JOB_TOKEN",
    "GITEA_TOKEN",
    "FORGEJO_TOKEN",
});

// A shorter value is a placeholder, and turns up in other text by chance.
constexpr std::size_t kShortestToken = 6;

bool names_a_token(std::string_view name) {
  return std::ranges::contains(kTokenVariables, name) ||
         (name.starts_with("INPUT_") && name.ends_with("TOKEN"));
}

}  // namespace

std::vector<std::string> forge_secrets(const Environment& environment) {
  std::vector<std::string> secrets;
  for (const auto& [name, value] : environment) {
    const std::string_view token = trim(value);
    if (!names_a_token(name) || token.size() < kShortestToken) continue;
    secrets.emplace_back(token);
    secrets.push_back(base64("x-access-token:" + secrets.back()));  // as git is given it
  }
  // Masking a secret that is part of another would leave the rest of that one in sight.
  std::ranges::stable_sort(secrets, std::greater(), &std::string::size);
  return secrets;
}

Environment without_forge_secrets(Environment environment) {
  const std::vector<std::string> secrets = forge_secrets(environment);
  // Copies count too: GitLab puts its job token in CI_REPOSITORY_URL, for one.
  std::erase_if(environment, [&](const auto& entry) {
    return names_a_token(entry.first) || std::ranges::any_of(secrets, [&](const auto& secret) {
             return entry.second.contains(secret);
           });
  });
  return environment;
}

}  // namespace archdiff::forge
