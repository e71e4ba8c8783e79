#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "render/render.h"

// A comment is never cut. It is rendered whole, under allowances that shrink until it fits.
namespace archdiff::render::markdown {

/// An allowance that may be lowered as far as `floor`.
struct Cut {
  std::size_t* allowance = nullptr;
  std::size_t floor = 0;
};

/// Makes the cuts in order, the last of them no deeper than it must be. `write` may give up once
/// it is past `max_bytes`. If nothing is small enough, returns as much of `heading` as fits.
std::string fit(const std::function<std::string()>& write, std::span<const Cut> cuts,
                std::size_t max_bytes, std::string_view heading);

/// The paragraph that names what a comment leaves out, and where to find it.
std::string left_out_note(std::span<const std::string> parts, const MarkdownOptions& options);

}  // namespace archdiff::render::markdown
