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
  // Reads the clock afresh first, even in a callback, as Node's setTimeout does.
  void StartFromNow(uint32_t id, double timeoutMs);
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
  static void OnTimer(uv_timer_t* timer);
  void RefreshClockBetweenRuns();
  void Resume();

  Loop& loop_;
  std::vector<uint32_t> postponed_;
  uint16_t firingDepth_ = 0;
  uint64_t lastStartNs_ = 0;
};

}  // namespace uvscope
