#pragma once

#include <cstring>
#include <utility>

#include "pool_meter.h"
#include "sink.h"

namespace uvscope {

// Counts each phase's durations into a histogram. lib/loop/monitor.ts reads them, and may clear
// them at any time, so nothing here is worked out from what a cell held before.
class Monitor final : public Sink {
 public:
  // The rows after those of the phases.
  static constexpr unsigned kSleep = Index(Phase::kClose) + 1, kTurns = kSleep + 1,
                            kPoolWait = kTurns + 1;

  // The totals are together so that an iteration touches few pages.
  struct Cells {
    MonitorHead head;
    HistogramTotals totals[kPoolWait + 1];
    double buckets[kPoolWait + 1][kBuckets];
  };

  // `pool` is null for a private loop.
  Monitor(Cells& cells, const Entry& now, std::shared_ptr<PoolMeter> pool)
      : cells_(cells),
        pool_(std::move(pool)),
        poolSamples_(pool_ ? pool_->count() : 0),
        open_(now) {}

  void OnEntry(Position position, uint64_t timeNs, uint64_t sleptNs) override {
    const Phase phase = open_.position.phase;
    const bool wasEmpty = timeNs == open_.timeNs && phase != Phase::kPoll && IsInsideRun(phase);
    if (!wasEmpty || position.phase >= Phase::kPoll) return OnOtherEntry(position, timeNs, sleptNs);
    cells_.totals[Index(phase)].empties += 1;
    MoveTo(position);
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
  __attribute__((always_inline)) void Count(const Entry& entry) {
    const Phase phase = open_.position.phase;
    if (IsInsideRun(phase)) {
      const Span span(open_, entry);
      if (phase == Phase::kPoll) Add(kSleep, span.sleptNs);
      Add(Index(phase), span.workNs);
      turnNs_ += span.workNs;
    }
    const Phase next = entry.position.phase;
    if (next == Phase::kPoll || (!IsInsideRun(next) && turnNs_ != 0)) {
      Add(kTurns, std::exchange(turnNs_, 0));
    }
    MoveTo(entry.position);
    open_.timeNs = entry.timeNs;
    open_.sleptNs = entry.sleptNs;
  }

  void TendPool(uint64_t timeNs) {
    if (!pool_) return;
    pool_->Tend(timeNs);
    ReadPool();
  }

  // Leaves that much out of the running phase.
  void LeaveOut(uint64_t ns) { open_.timeNs += ns; }

 private:
  // It is apart so that the entries after empty phases, which are most, save no registers.
  __attribute__((noinline)) void OnOtherEntry(Position position, uint64_t timeNs,
                                              uint64_t sleptNs) {
    Count({position, timeNs, sleptNs});
    if (position.phase == Phase::kPoll) TendPool(timeNs);
  }

  void MoveTo(Position position) {
    open_.position.phase = position.phase;
    if (position.iteration == open_.position.iteration) return;
    open_.position.iteration = position.iteration;
    cells_.head.iterations += 1;
  }

  // A duration's bucket is chosen by its highest set bit and the kBucketBits below that one. Those
  // are the top bits of a double, which are quicker to get than a count of leading zeros.
  __attribute__((always_inline)) void Add(unsigned row, uint64_t ns) {
    HistogramTotals& totals = cells_.totals[row];
    if (ns == 0) return void(totals.empties += 1);
    constexpr uint64_t kPerPower = 1 << kBucketBits, kFractionBits = 52, kExponentOfOne = 1023;
    const double length = ToCell(ns);
    uint64_t bits;
    std::memcpy(&bits, &length, sizeof bits);
    const size_t bucket = ns < kPerPower ? ns
                                         : (bits >> (kFractionBits - kBucketBits)) -
                                               kPerPower * (kExponentOfOne + kBucketBits - 1);
    totals.totalNs += length;
    if (length > totals.maxNs) totals.maxNs = length;
    cells_.buckets[row][std::min(bucket, kBuckets - 1)] += 1;
  }

  void ReadPool() {
    while (poolSamples_ != pool_->count()) Add(kPoolWait, pool_->WaitNs(poolSamples_++));
  }

  Cells& cells_;
  const std::shared_ptr<PoolMeter> pool_;
  uint64_t poolSamples_;
  Entry open_;
  uint64_t turnNs_ = 0;  // the work since the loop last entered poll
};

}  // namespace uvscope
