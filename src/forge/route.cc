#include "forge/route.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <filesystem>

#include <arpa/inet.h>
#include <fmt/format.h>

#include "support/environment.h"
#include "support/error.h"
#include "support/text.h"

namespace archdiff::forge {
namespace {

// The OpenSSL that we ship knows only the folder that it was built in, so we name the system's.
constexpr std::string_view kSystemFolder = "/etc/ssl/certs";
constexpr auto kSystemBundles = std::to_array<std::string_view>(
    {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
     "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"});

std::optional<std::uint64_t> ipv4(std::string_view text) {
  in_addr address{};
  if (::inet_pton(AF_INET, std::string(text).c_str(), &address) != 1) return std::nullopt;
  return ntohl(address.s_addr);
}

bool lies_in_network(std::string_view host, std::string_view network) {
  const std::size_t slash = network.find('/');
  const auto address = ipv4(host);
  const auto first = ipv4(network.substr(0, slash));
  const auto bits = parse_integer(network.substr(slash + 1));
  return address && first && bits && *bits >= 0 && *bits <= 32 &&
         (*address ^ *first) >> (32 - *bits) == 0;
}

/// `rule` is one entry of NO_PROXY.
bool exempts(std::string_view rule, const Url& server) {
  if (rule == "*") return true;
  if (rule.contains('/')) return lies_in_network(server.host, rule);
  const std::string port = fmt::format(":{}", server.port);
  if (rule.ends_with(port)) rule.remove_suffix(port.size());
  if (rule.starts_with('[') && rule.ends_with(']')) rule = rule.substr(1, rule.size() - 2);
  if (rule.starts_with('*')) rule.remove_prefix(1);
  if (rule.starts_with('.')) rule.remove_prefix(1);
  return !rule.empty() && ("." + server.host).ends_with(fmt::format(".{}", rule));
}

std::optional<Url> proxy_for(const Url& server, const Environment& environment) {
  const std::string address = first_set(environment, {"https_proxy", "HTTPS_PROXY"});
  if (address.empty()) return std::nullopt;
  std::string rules = lower_case(first_set(environment, {"no_proxy", "NO_PROXY"}));
  std::ranges::replace(rules, ' ', ',');
  if (std::ranges::any_of(split(rules, ','), [&](auto rule) { return exempts(rule, server); })) {
    return std::nullopt;
  }
  auto proxy = parse_url(address.contains("://") ? address : "http://" + address);
  if (!proxy || proxy->secure) {
    throw Error("HTTPS_PROXY", "is not the address of an HTTP proxy",
                "Write it as http://HOST:PORT; what passes through it is still encrypted.");
  }
  return proxy;
}

std::vector<std::string> ca_files(const Environment& environment) {
  const auto exists = [](std::string_view path) {
    std::error_code ignored;
    return std::filesystem::exists(path, ignored);
  };
  std::vector<std::string> files;
  if (std::string chosen = variable(environment, "SSL_CERT_FILE"); !chosen.empty()) {
    files.push_back(std::move(chosen));
  } else if (const auto* bundle = std::ranges::find_if(kSystemBundles, exists);
             bundle != kSystemBundles.end()) {
    files.emplace_back(*bundle);
  }
  // Where each service's runners are told of a private CA. A container may not see the file.
  for (const std::string_view name : {"NODE_EXTRA_CA_CERTS", "CI_SERVER_TLS_CA_FILE"}) {
    if (std::string extra = variable(environment, name); exists(extra)) {
      files.push_back(std::move(extra));
    }
  }
  return files;
}

}  // namespace

Route route_to(const Url& server, const Environment& environment) {
  if (!server.secure) return {};  // loopback only, and a proxy could read the token
  const std::string folders = variable(environment, "SSL_CERT_DIR");
  return {.proxy = proxy_for(server, environment),
          .ca_files = ca_files(environment),
          .ca_folders = folders.empty() ? std::string(kSystemFolder) : folders};
}

}  // namespace archdiff::forge
