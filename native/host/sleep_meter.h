#pragma once

#include <uv.h>

#include <atomic>
#include <mutex>
#include <optional>

#include "../owned.h"
#include "../probe/probe.h"

namespace uvscope {

// The time that the host has slept in poll.
//
// libuv meters it, but forgets a sleep that a signal interrupts: a program that waits a second for
// a child process seems to have worked for that second. This makes that time good in two ways. It
// watches libuv's signal pipe, for the signals that libuv handles. And while another thread samples
// the meter, it notices any fall in it.
class SleepMeter {
 public:
  SleepMeter(uv_loop_t* loop, Probe& probe) : loop_(loop), probe_(probe) {}
  ~SleepMeter();

  // Takes one descriptor for the life of the thread: closing a handle would revive the loop.
  void WatchSignals();
  // Says that another thread will call SleptNs() every few milliseconds.
  void ExpectSampling() { sampled_ = true; }
  // Any thread may ask.
  uint64_t SleptNs() { return sampled_ ? Sample() : uv_metrics_idle_time(loop_) + forgottenNs_; }

 private:
  uint64_t Sample();
  void OnSignal();

  uv_loop_t* const loop_;
  Probe& probe_;
  int descriptor_ = -1;
  std::optional<Marker<uv_poll_t>> signals_;
  std::atomic<uint64_t> forgottenNs_{0};

  std::atomic<bool> sampled_{false};
  std::mutex sampling_;
  uint64_t lastMeteredNs_ = 0;  // guarded by `sampling_`
  std::atomic<uint64_t> lastFallNs_{0};
};

}  // namespace uvscope
