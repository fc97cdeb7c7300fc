#pragma once

#include <uv.h>

#include <atomic>
#include <optional>

#include "../owned.h"
#include "../probe/probe.h"

namespace uvscope {

// The time that the host has slept in poll.
//
// libuv meters it, but forgets a sleep that a signal interrupts: a program that waits a second for
// a child process seems to have worked for that second. So this also watches libuv's signal pipe.
class SleepMeter {
 public:
  SleepMeter(uv_loop_t* loop, Probe& probe) : loop_(loop), probe_(probe) {}
  ~SleepMeter();

  // Takes one descriptor for the life of the thread: closing a handle would revive the loop.
  void WatchSignals();
  // Any thread may ask.
  uint64_t SleptNs() const { return uv_metrics_idle_time(loop_) + forgottenNs_; }

 private:
  void OnSignal();

  uv_loop_t* const loop_;
  Probe& probe_;
  int descriptor_ = -1;
  std::optional<Marker<uv_poll_t>> signals_;
  std::atomic<uint64_t> forgottenNs_{0};
};

}  // namespace uvscope
