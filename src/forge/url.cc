#include "forge/url.h"

#include <algorithm>
#include <charconv>

#include <arpa/inet.h>
#include <fmt/format.h>

#include "support/text.h"

namespace archdiff::forge {
namespace {

bool is_unreserved(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
         std::string_view("-._~").contains(c);
}

std::string percent_decode(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    unsigned char byte = 0;
    const bool escaped = text.size() >= 3 && text.front() == '%' &&
                         std::from_chars(&text[1], &text[2] + 1, byte, 16).ptr == &text[2] + 1;
    result += escaped ? static_cast<char>(byte) : text.front();
    text.remove_prefix(escaped ? 3 : 1);
  }
  return result;
}

bool read_authority(std::string_view text, Url& url) {
  if (const std::size_t at = text.rfind('@'); at != std::string_view::npos) {
    url.credentials = percent_decode(text.substr(0, at));
    text.remove_prefix(at + 1);
  }
  url.port = url.secure ? 443 : 80;
  if (const std::size_t colon = text.rfind(':');
      colon != std::string_view::npos && !text.ends_with(']')) {
    const auto port = parse_integer(text.substr(colon + 1));
    if (!port || *port < 1 || *port > 65'535) return false;
    url.port = static_cast<int>(*port);
    text = text.substr(0, colon);
  }
  const bool bracketed = text.starts_with('[') && text.ends_with(']');
  url.host = lower_case(bracketed ? text.substr(1, text.size() - 2) : text);
  return !url.host.empty() && std::ranges::all_of(url.host, [&](char c) {
    return is_unreserved(c) || (bracketed && c == ':');
  });
}

}  // namespace

std::string Url::origin() const {
  return fmt::format("{}://{}:{}", secure ? "https" : "http",
                     host.contains(':') ? "[" + host + "]" : host, port);
}

std::string_view Url::path() const {
  return std::string_view(target).substr(0, target.find('?'));
}

std::string_view Url::query() const {
  return std::string_view(target).substr(path().size());
}

bool Url::is_loopback() const {
  in_addr address{};
  if (::inet_pton(AF_INET, host.c_str(), &address) == 1) return host.starts_with("127.");
  return host == "localhost" || host == "::1";
}

std::optional<Url> parse_url(std::string_view text) {
  if (std::ranges::any_of(text, [](unsigned char c) { return c <= ' '; })) return std::nullopt;
  const std::size_t separator = text.find("://");
  const std::string scheme = lower_case(text.substr(0, separator));
  if (separator == std::string_view::npos || (scheme != "http" && scheme != "https")) {
    return std::nullopt;
  }
  text = text.substr(0, text.find('#')).substr(separator + 3);
  const std::string_view authority = text.substr(0, text.find_first_of("/?"));
  Url url{.secure = scheme == "https", .target = std::string(text.substr(authority.size()))};
  if (!read_authority(authority, url)) return std::nullopt;
  return url;
}

std::optional<Url> resolve(const Url& base, std::string_view reference) {
  std::string prefix;
  if (reference.starts_with("//")) {
    prefix = base.secure ? "https:" : "http:";
  } else if (reference.starts_with('/')) {
    prefix = base.origin();
  } else if (reference.starts_with('?')) {
    prefix = base.origin().append(base.path());
  }
  return parse_url(prefix.append(reference));
}

std::string percent_encode(std::string_view text) {
  std::string result;
  for (const char c : text) {
    result += is_unreserved(c) ? std::string(1, c)
                               : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return result;
}

}  // namespace archdiff::forge
