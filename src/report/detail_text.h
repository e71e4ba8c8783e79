#pragma once

#include <optional>
#include <string>

#include "diff/change.h"

namespace archdiff::report {

/// A detail in words. Programs read these from report.json, so they never change.
struct DetailText {
  std::string field;
  std::optional<std::string> base;
  std::optional<std::string> head;

  const std::optional<std::string>& operator[](Side side) const {
    return side == Side::Base ? base : head;
  }
};

DetailText text_of(const diff::Detail& detail);

}  // namespace archdiff::report
