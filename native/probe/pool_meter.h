#pragma once

#include <uv.h>

#include <array>
#include <atomic>
#include <memory>

#include "uv_internals.h"

namespace uvscope {

// Samples how long a job waits for a pool thread, by queueing empty jobs behind a loop's own.
//
// They belong to a loop of the meter's, which is never left to sleep. So they neither wake the
// measured loop nor keep it alive.
class PoolMeter {
 public:
  // The monitors of one thread share a meter.
  static std::shared_ptr<PoolMeter> OfThisThread(uv_loop_t* measured);
  explicit PoolMeter(uv_loop_t* measured) : measured_(measured) {}
  ~PoolMeter();

  // Called as the measured loop enters poll, when its callbacks have queued all their jobs.
  void Tend(uint64_t nowNs) {
    if (sent_ != read_) Collect();
    const unsigned requests = internals::ActiveRequests(measured_);
    if (requests > (nowNs < nextNs_ ? requestsAtLastSample_ : 0)) Send(requests, nowNs);
  }

  // Takes in the samples whose jobs have started.
  void Collect();
  // How many have been taken in. The last few can be read by their numbers, which count from 0.
  uint64_t count() const { return read_; }
  uint64_t WaitNs(uint64_t sample) const { return waitsNs_[sample % waitsNs_.size()]; }
  // How long the oldest job that has not started has waited so far, or 0.
  uint64_t WaitingNs() const;

 private:
  static constexpr size_t kMostInFlight = 4;

  struct Job {
    uv_work_t request;
    bool inUse = false;  // until libuv has called it back
    uint64_t sentNs = 0;
    std::atomic<uint64_t> startedNs{0};
  };

  void Send(unsigned requests, uint64_t nowNs);
  unsigned PoolSize(unsigned requests, uint64_t nowNs);

  uv_loop_t* const measured_;
  std::unique_ptr<uv_loop_t> loop_;  // made for the first sample, since it takes descriptors
  std::array<Job, kMostInFlight> jobs_;
  std::array<uint64_t, 2 * kMostInFlight> waitsNs_{};
  uint64_t sent_ = 0, read_ = 0;
  uint64_t nextNs_ = 0;
  unsigned requestsAtLastSample_ = 0;
};

}  // namespace uvscope
