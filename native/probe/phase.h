#pragma once

#include <cstdint>

namespace uvscope {

// The numbering is shared with `PLACES` in lib/loop/phase.ts.
enum class Phase : uint8_t {
  kTimers,
  kPending,
  kIdle,
  kPrepare,
  kPoll,
  kCheck,
  kClose,
  kMain,
  kOutside,
  kUnknown,
};

constexpr unsigned Index(Phase phase) { return static_cast<unsigned>(phase); }
constexpr bool IsInsideRun(Phase phase) { return phase <= Phase::kClose; }

// A number for JavaScript. Signed conversion is one instruction, and unsigned is several.
constexpr double ToCell(uint64_t number) {
  return static_cast<double>(static_cast<int64_t>(number));
}

struct Position {
  Phase phase;
  uint64_t iteration;

  // One number, so that reporting a position allocates nothing.
  double Packed() const { return ToCell(iteration * 16 + Index(phase)); }
};

struct Entry {
  Position position;
  uint64_t timeNs;   // on uv_hrtime's clock
  uint64_t sleptNs;  // all the time that the loop has slept in poll so far
};

}  // namespace uvscope
