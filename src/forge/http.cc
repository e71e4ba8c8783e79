// The only file that sees httplib, which takes half a minute to compile.
#include "forge/http.h"

#include <cstddef>

#include <fmt/format.h>
#include <httplib.h>
#include <openssl/ssl.h>

#include "forge/base64.h"
#include "support/error.h"
#include "support/text.h"

namespace archdiff::forge {
namespace {

constexpr std::size_t kMaxReplyMiB = 32;  // a page of 100 of GitHub's largest comments is 25
constexpr const char* kUserAgent = "archdiff";

void trust(httplib::Client& client, const Route& route) {
  client.set_ca_cert_path("", route.ca_folders);
  for (const std::string& file : route.ca_files) {
    if (SSL_CTX_load_verify_file(static_cast<SSL_CTX*>(client.tls_context()), file.c_str()) != 1) {
      throw Error(file, "holds no certificate that can be read",
                  "Name a file of PEM certificates, or unset the variable that names this one.");
    }
  }
}

void tunnel_through(httplib::Client& client, const Url& proxy) {
  client.set_proxy(proxy.host, proxy.port);
  if (proxy.credentials.empty()) return;
  // set_proxy_basic_auth() would send the password on through the tunnel as well. The CONNECT is
  // the one request that httplib makes by itself, so it is the one without our User-Agent.
  client.set_header_writer([authorization = "Basic " + base64(proxy.credentials)](
                               httplib::Stream& stream, httplib::Headers& headers) {
    const auto agent = headers.find("User-Agent");
    if (agent == headers.end() || agent->second != kUserAgent) {
      headers.emplace("Proxy-Authorization", authorization);
    }
    return httplib::detail::write_headers(stream, headers);
  });
}

httplib::Client client_for(const Url& server, const Route& route, std::chrono::seconds timeout) {
  // The configuration would be looked for where our OpenSSL was built, not on this system.
  if (server.secure) OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
  httplib::Client client(server.origin());
  client.set_connection_timeout(timeout);
  client.set_read_timeout(timeout);
  client.set_write_timeout(timeout);
  client.set_max_timeout(timeout);
  if (server.secure) trust(client, route);
  if (route.proxy) tunnel_through(client, *route.proxy);
  return client;
}

void throw_if_lasting(httplib::Error error, int status, const Url& server, const Route& route) {
  switch (error) {
    case httplib::Error::SSLLoadingCerts:
    case httplib::Error::SSLServerVerification:
      throw Error(server.origin(), "its TLS certificate could not be verified",
                  "For a private CA, name its certificate in SSL_CERT_FILE.");
    case httplib::Error::SSLServerHostnameVerification:
      throw Error(server.origin(), "its TLS certificate is for another host",
                  "Use the name that the certificate was issued for.");
    case httplib::Error::Canceled:
      throw Error(server.origin(), fmt::format("sent a reply of over {} MiB", kMaxReplyMiB),
                  "Check that this is the address of the API.");
    case httplib::Error::ProxyConnection:
      if (!route.proxy || status < 400 || status >= 500) return;
      throw Error(route.proxy->origin(), fmt::format("the proxy refused with status {}", status),
                  "Check the credentials in HTTPS_PROXY, or list the API's host in NO_PROXY.");
    default: return;
  }
}

}  // namespace

std::string_view Response::header(std::string_view name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? std::string_view() : found->second;
}

Response exchange(const Request& request, const Headers& headers, const Route& route,
                  std::chrono::seconds timeout) {
  Response response;
  httplib::Request sent;
  sent.method = request.method;
  sent.path = request.url.target;
  sent.body = request.body;
  sent.headers.insert(headers.begin(), headers.end());
  sent.set_header("User-Agent", kUserAgent);
  if (!request.body.empty()) sent.set_header("Content-Type", "application/json");
  sent.start_time_ = std::chrono::steady_clock::now();  // send() leaves this to its caller
  sent.content_receiver = [&](const char* data, std::size_t size, std::size_t, std::size_t) {
    return response.body.append(data, size).size() <= kMaxReplyMiB << 20U;
  };

  httplib::Response received;
  auto error = httplib::Error::Success;
  const bool answered = client_for(request.url, route, timeout).send(sent, received, error);
  if (!answered || error != httplib::Error::Success) {
    throw_if_lasting(error, received.status, request.url, route);
    return {.body = httplib::to_string(error)};
  }
  response.status = received.status;
  for (const auto& [name, value] : received.headers) {
    std::string& joined = response.headers[lower_case(name)];
    joined += joined.empty() ? value : ", " + value;
  }
  return response;
}

}  // namespace archdiff::forge
