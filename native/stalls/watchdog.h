#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "../host/sleep_meter.h"

namespace uvscope {

// A thread that looks at a loop every few milliseconds. If it finds that it has not run for much
// longer, the whole process was suspended, as by Ctrl-Z or between the calls of a cloud function.
class Watchdog {
 public:
  static constexpr uint64_t kLongestWaitNs = 100000000;

  explicit Watchdog(SleepMeter& sleep) : sleep_(sleep) {}
  ~Watchdog() { Stop(); }

  // `look` returns how long to wait before the next call.
  void Start(std::function<uint64_t()> look) {
    sleep_.WatchSignals();
    sleep_.ExpectSampling();
    thread_ = std::thread([this, look] {
      std::unique_lock lock(mutex_);
      while (!quitting_) {
        lock.unlock();
        const uint64_t waitNs = std::min(look(), kLongestWaitNs);
        lock.lock();
        waitingSince_ = {NowNs(), sleep_.SleptNs()};
        quit_.wait_for(lock, std::chrono::nanoseconds(waitNs), [&] { return quitting_; });
        NoteSuspension();
        waitingSince_.reset();
      }
    });
  }

  void Stop() {
    if (!thread_.joinable()) return;
    std::unique_lock lock(mutex_);
    quitting_ = true;
    lock.unlock();
    quit_.notify_one();
    thread_.join();
  }

  // For a thread that may be the first to run after a suspension.
  void CatchUp() {
    const std::lock_guard lock(mutex_);
    NoteSuspension();
  }

  uint64_t suspendedNs() const { return suspendedNs_; }
  // The part of that which the loop has not metered as sleep, and which would so pass for work.
  uint64_t unmeteredNs() const { return unmeteredNs_.load(std::memory_order_relaxed); }

 private:
  struct Reading {
    uint64_t timeNs, sleptNs;
  };

  void NoteSuspension() {
    constexpr uint64_t kSuspendedNs = 5 * kLongestWaitNs;
    if (!waitingSince_ || NowNs() < waitingSince_->timeNs + kSuspendedNs) return;
    const Reading now{NowNs(), sleep_.SleptNs()};
    const uint64_t lostNs = now.timeNs - waitingSince_->timeNs;
    suspendedNs_ += lostNs;
    unmeteredNs_ += Since(Since(waitingSince_->sleptNs, now.sleptNs), lostNs);
    waitingSince_ = now;
  }

  SleepMeter& sleep_;
  std::mutex mutex_;  // guards the next two
  bool quitting_ = false;
  std::optional<Reading> waitingSince_;
  std::condition_variable quit_;
  std::atomic<uint64_t> suspendedNs_{0}, unmeteredNs_{0};
  std::thread thread_;
};

}  // namespace uvscope
