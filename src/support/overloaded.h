#pragma once

namespace archdiff {

/// A visitor for std::visit, made of one lambda for each alternative.
template <typename... Lambdas>
struct Overloaded : Lambdas... {
  using Lambdas::operator()...;
};

}  // namespace archdiff
