#pragma once

#include <napi.h>

#include <cstdint>

namespace uvscope {

// A number for JavaScript. Signed conversion is one instruction, and unsigned is several.
constexpr double ToCell(uint64_t number) {
  return static_cast<double>(static_cast<int64_t>(number));
}

// An array's memory as a structure of layout.h, or null if the array is too short for one.
template <typename T>
T* CellsAs(Napi::Float64Array cells) {
  return cells.ByteLength() < sizeof(T) ? nullptr : reinterpret_cast<T*>(cells.Data());
}

}  // namespace uvscope
