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

struct Position {
  Phase phase;
  uint64_t iteration;

  // One number, so that reporting a position allocates nothing.
  double Packed() const {
    return static_cast<double>(static_cast<int64_t>(iteration * 16 + Index(phase)));
  }
};

struct Entry {
  Position position;
  uint64_t timeNs;   // on uv_hrtime's clock
  uint64_t sleptNs;  // all the time that the loop has slept in poll so far
};

}  // namespace uvscope
