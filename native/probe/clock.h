#pragma once

#include <uv.h>

#include <algorithm>
#include <cstdint>

#if defined(__x86_64__)
#include <x86intrin.h>
#endif

namespace uvscope {

// What uv_hrtime read as the process first loaded the addon. Every time in the addon counts from
// then, because a double holds uv_hrtime's own exactly only in a machine's first 104 days.
inline const uint64_t kEpochNs = uv_hrtime();

inline uint64_t NowNs() { return uv_hrtime() - kEpochNs; }

// The same clock, read more cheaply: clock reads are most of the probe's cost.
//
// Between real readings, which are at most kStrideTicks apart, time is interpolated from the cycle
// counter. A counter that jumps or changes rate can therefore spoil one stride (about 50 µs) at
// most.
class Clock {
 public:
#if defined(__x86_64__)
  __attribute__((always_inline)) uint64_t NowNs() {
    const uint64_t ticks = __rdtsc() - anchorTicks_;
    const uint64_t nowNs = ticks < strideTicks_ ? anchorNs_ + (ticks * nsPerTick_ >> 32) : Anchor();
    return lastNs_ = std::max(lastNs_, nowNs);
  }

 private:
  static constexpr uint64_t kStrideTicks = 1 << 17;
  static constexpr uint64_t kReadingTicks = 1 << 10;  // a slower reading was interrupted
  static constexpr uint64_t kRateNs = 1000000;        // the shortest time to measure the rate over

  __attribute__((noinline)) uint64_t Anchor() {
    const uint64_t before = __rdtsc();
    anchorNs_ = uvscope::NowNs();
    anchorTicks_ = __rdtsc();
    strideTicks_ = 0;
    if (anchorTicks_ - before > kReadingTicks) return anchorNs_;
    if (anchorNs_ - rateFromNs_ >= kRateNs) {
      // Over a longer time the machine may have been suspended.
      if (anchorNs_ - rateFromNs_ < 100 * kRateNs && rateFromTicks_ != 0 &&
          anchorTicks_ > rateFromTicks_) {
        nsPerTick_ = ((anchorNs_ - rateFromNs_) << 32) / (anchorTicks_ - rateFromTicks_);
      }
      rateFromNs_ = anchorNs_;
      rateFromTicks_ = anchorTicks_;
    }
    if (nsPerTick_ != 0) strideTicks_ = kStrideTicks;
    return anchorNs_;
  }

  uint64_t anchorNs_ = 0, anchorTicks_ = 0, strideTicks_ = 0;
  uint64_t rateFromNs_ = 0, rateFromTicks_ = 0;
  uint64_t nsPerTick_ = 0;  // 32.32 fixed point
  uint64_t lastNs_ = 0;
#else
  uint64_t NowNs() { return uvscope::NowNs(); }
#endif
};

}  // namespace uvscope
