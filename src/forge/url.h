#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace archdiff::forge {

/// An http or https address.
struct Url {
  bool secure = true;
  std::string credentials;  // "user:password", decoded
  std::string host;         // in lower case; an IPv6 address has no brackets
  int port = 443;
  std::string target;  // the path and query, still encoded

  /// Scheme, host and port: safe to log, and equal exactly where a token may follow.
  std::string origin() const;
  std::string_view path() const;
  std::string_view query() const;  // with its "?"
  bool is_loopback() const;
};

std::optional<Url> parse_url(std::string_view text);

/// Where `reference`, from a Location or Link header, leads from `base`.
std::optional<Url> resolve(const Url& base, std::string_view reference);

/// `text` as one path segment or query value.
std::string percent_encode(std::string_view text);

}  // namespace archdiff::forge
