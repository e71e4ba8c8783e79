#pragma once

#include <cstdint>
#include <string>

namespace archdiff::graph {

/// ONNX's TensorProto.DataType. A newer file may hold a number that is not listed.
enum class DataType : std::int32_t {  // NOLINT(performance-enum-size): as wide as in the file
  Undefined,
  Float,
  Uint8,
  Int8,
  Uint16,
  Int16,
  Int32,
  Int64,
  String,
  Bool,
  Float16,
  Double,
  Uint32,
  Uint64,
  Complex64,
  Complex128,
  Bfloat16,
  Float8E4M3Fn,
  Float8E4M3Fnuz,
  Float8E5M2,
  Float8E5M2Fnuz,
  Uint4,
  Int4,
  Float4E2M1,
  Float8E8M0,
  Uint2,
  Int2,
};

/// "float32", "int64", "type 99".
std::string name_of(DataType type);

bool is_known(DataType type);

/// Complex types count as floating-point.
bool is_floating(DataType type);

bool is_complex(DataType type);

/// Floating types are, as for `std::is_signed`.
bool is_signed(DataType type);

/// The size of one element; 0 for strings and unknown types.
unsigned bit_width(DataType type);

/// What rounding to a floating-point type may do to a number. All zero for any other type.
struct Precision {
  double relative = 0;  // the distance from 1 to the next number
  double smallest = 0;  // the smallest number above 0
  double largest = 0;
};

Precision precision_of(DataType type);

/// The value of an integer or bool element's bits.
std::int64_t to_integer(DataType type, std::uint64_t bits);

/// The number that an element's bits stand for. For a complex type, the bits of one of its parts.
double to_double(DataType type, std::uint64_t bits);

}  // namespace archdiff::graph
