#pragma once

#include <uv.h>

#include <cstdint>
#include <vector>

namespace uvscope {

class Loop;

// The verbs of a private loop's timers, and what keeps them from trapping a timers pass.
class Timers {
 public:
  explicit Timers(Loop& loop) : loop_(loop) {}

  void Init(uint32_t id);
  void Start(uint32_t id, double timeoutMs, double repeatMs);
  // Finds a timer for one of `setTimeout`'s callbacks, by a fresh reading of the clock, and returns
  // its number. If libuv would run the callback straight after those of a timer from an earlier
  // call, it is that one. Otherwise it is `spare`, which is started.
  uint32_t Share(uint32_t spare, double timeoutMs);
  void Stop(uint32_t id);
  void Again(uint32_t id);
  void SetRepeat(uint32_t id, double repeatMs);
  double DueInMs(uint32_t id);

  // Makes the timers that were kept out of a timers pass due again. Called once it is over.
  void ResumePostponed() {
    if (hasPostponed()) Resume();
  }
  bool hasPostponed() const { return !postponed_.empty(); }
  void OnRunEnded() {
    ResumePostponed();
    lastStartNs_ = 0;
  }

 private:
  struct Timer;

  // A timer that Share() started, and `otherStarts_` at that moment.
  struct Shared {
    uint32_t id;
    uint64_t otherStarts;
  };

  static void OnTimer(uv_timer_t* timer);
  void FireShared(Timer& timer);
  void Arm(Timer& timer, uint64_t timeoutMs, uint64_t repeatMs);
  void Postpone(Timer& timer);
  void RefreshClockBetweenRuns();
  void Resume();

  Loop& loop_;
  std::vector<uint32_t> postponed_;
  std::vector<Shared> shared_;  // the latest for each deadline, by its remainder
  // libuv runs equal timers in the order of their starting, so any other start ends all sharing.
  uint64_t otherStarts_ = 0;
  uint16_t firingDepth_ = 0;
  uint64_t lastStartNs_ = 0;
};

}  // namespace uvscope
