#pragma once

#include <napi.h>

#include <atomic>
#include <thread>

namespace uvscope {

class Host;

// For the profiler: says what a long span consists of, which V8's stack samples cannot.
//
// A thread interrupts JavaScript at intervals, and the interrupt notes the true phase (pending has
// no entry), which callback is running, and whether it is a promise job. Unlike async hooks, that
// costs nothing for each callback. The cells are named in lib/profile/cells.ts.
class Sampler {
 public:
  enum Cell : size_t {
    kCount,
    kPhaseNow,  // these two are written by the thread, for when JavaScript cannot be interrupted
    kSleptNow,
    kStopWanted,  // set by the watchdog: the next interrupt then calls `stop`
    kList,        // a start, an end, a packed position and a job for each run of equal samples
  };
  // A job is an async id, or this.
  static constexpr double kMicrotask = -1;

  Sampler(Host& host, Napi::Float64Array cells, uint64_t intervalNs, Napi::Function stop);
  ~Sampler();

 private:
  void Run(void* isolate);
  void Sample(void* isolate);

  // An interrupt cannot be withdrawn, so it finds its sampler here, if that still exists.
  static thread_local Sampler* current_;

  Host& host_;
  const Napi::Reference<Napi::Float64Array> keep_;
  double* const cells_;
  const size_t size_;
  const uint64_t intervalNs_;
  const Napi::FunctionReference stop_;
  std::atomic<bool> requested_{false};
  std::atomic<bool> stopping_{false};
  std::thread thread_;
};

}  // namespace uvscope
