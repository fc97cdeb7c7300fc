#pragma once

#include <utility>

#include "pool_meter.h"
#include "sink.h"

namespace uvscope {

// Counts each phase's durations into a histogram. lib/loop/monitor.ts reads them, and may clear
// them at any time, so nothing here is worked out from what a cell held before.
class Monitor final : public Sink {
 public:
  struct Cells {
    MonitorHead head;
    Histogram phases[Index(Phase::kClose) + 1];
    Histogram sleep, turns, poolWait;
  };

  // `pool` is null for a private loop.
  Monitor(Cells& cells, const Entry& now, std::shared_ptr<PoolMeter> pool)
      : cells_(cells),
        pool_(std::move(pool)),
        poolSamples_(pool_ ? pool_->count() : 0),
        open_(now) {}

  void OnEntry(Position position, uint64_t timeNs, uint64_t sleptNs) override {
    Count({position, timeNs, sleptNs});
    if (position.phase == Phase::kPoll) TendPool(timeNs);
  }

  void Refresh(const Entry& now) override {
    cells_.head.openPosition = open_.position.Packed();
    cells_.head.openNs = ToCell(Span(open_, now).workNs);
    if (!pool_) return;
    pool_->Collect();
    ReadPool();
    cells_.head.poolWaitingNs = ToCell(pool_->WaitingNs());
  }

  // The part of OnEntry() that any thread may do.
  void Count(const Entry& entry) {
    const Phase phase = open_.position.phase;
    const Span span(open_, entry);
    if (phase == Phase::kPoll) Add(cells_.sleep, span.sleptNs);
    if (IsInsideRun(phase)) {
      Add(cells_.phases[Index(phase)], span.workNs);
      turnNs_ += span.workNs;
    }
    const Phase next = entry.position.phase;
    if (next == Phase::kPoll || (!IsInsideRun(next) && turnNs_ != 0)) {
      Add(cells_.turns, std::exchange(turnNs_, 0));
    }
    if (entry.position.iteration != open_.position.iteration) cells_.head.iterations += 1;
    open_ = entry;
  }

  void TendPool(uint64_t timeNs) {
    if (!pool_) return;
    pool_->Tend(timeNs);
    ReadPool();
  }

  // Leaves that much out of the running phase.
  void LeaveOut(uint64_t ns) { open_.timeNs += ns; }

 private:
  // A duration's bucket is chosen by its highest set bit and the kBucketBits below that one.
  static void Add(Histogram& histogram, uint64_t ns) {
    constexpr uint64_t kPerPower = 1 << kBucketBits;
    const unsigned droppedBits = 63 - kBucketBits - __builtin_clzll(ns | kPerPower);
    const size_t bucket = kPerPower * droppedBits + (ns >> droppedBits);
    histogram.totalNs += ToCell(ns);
    histogram.maxNs = std::max(histogram.maxNs, ToCell(ns));
    histogram.buckets[std::min(bucket, kBuckets - 1)] += 1;
  }

  void ReadPool() {
    while (poolSamples_ != pool_->count()) Add(cells_.poolWait, pool_->WaitNs(poolSamples_++));
  }

  Cells& cells_;
  const std::shared_ptr<PoolMeter> pool_;
  uint64_t poolSamples_;
  Entry open_;
  uint64_t turnNs_ = 0;  // the work since the loop last entered poll
};

}  // namespace uvscope
