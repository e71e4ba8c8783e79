#pragma once

#include <optional>
#include <string>
#include <vector>

#include "forge/url.h"
#include "support/environment.h"

namespace archdiff::forge {

/// How to reach a server, and whom to believe that it is the right one.
struct Route {
  std::optional<Url> proxy;
  std::vector<std::string> ca_files;
  std::string ca_folders;  // separated by ":"
};

/// From the usual proxy and certificate variables. Throws Error for a proxy that we cannot use.
Route route_to(const Url& server, const Environment& environment);

}  // namespace archdiff::forge
