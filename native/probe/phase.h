#pragma once

#include <cstdint>

#include "../cells.h"
#include "../layout.h"

namespace uvscope {

constexpr unsigned Index(Phase phase) { return static_cast<unsigned>(phase); }
constexpr uint32_t Bit(Phase phase) { return 1u << Index(phase); }
constexpr bool IsInsideRun(Phase phase) { return phase <= Phase::kClose; }

struct Position {
  Phase phase;
  uint64_t iteration;

  // One number, so that reporting a position allocates nothing.
  double Packed() const { return ToCell(iteration * kPlacesPerIteration + Index(phase)); }
  static Position Unpacked(double packed) {
    const auto whole = static_cast<uint64_t>(packed);
    return {static_cast<Phase>(whole % kPlacesPerIteration), whole / kPlacesPerIteration};
  }
};

struct Entry {
  Position position;
  uint64_t timeNs;   // on the clock of NowNs()
  uint64_t sleptNs;  // all the time that the loop has slept in poll so far
};

}  // namespace uvscope
