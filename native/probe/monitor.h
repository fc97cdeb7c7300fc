#pragma once

#include "sink.h"

namespace uvscope {

// Counts each phase's durations into a histogram. lib/loop/monitor.ts reads the percentiles.
class Monitor final : public Sink {
 public:
  struct Cells {
    MonitorHead head;
    Histogram phases[Index(Phase::kClose) + 1];
    Histogram sleep;
  };

  Monitor(Cells& cells, const Entry& now)
      : cells_(cells), firstIteration_(now.position.iteration), open_(now) {}

  void OnEntry(Position position, uint64_t timeNs, uint64_t sleptNs) override {
    const Entry entry{position, timeNs, sleptNs};
    const Phase phase = open_.position.phase;
    const Span span(open_, entry);
    if (phase == Phase::kPoll) Add(cells_.sleep, span.sleptNs);
    if (IsInsideRun(phase)) Add(cells_.phases[Index(phase)], span.workNs);
    cells_.head.iterations = ToCell(entry.position.iteration - firstIteration_);
    open_ = entry;
  }

  // Leaves the time from the last entry until `timeNs` out of the running phase.
  void SkipTo(uint64_t timeNs) { open_.timeNs = timeNs; }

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

  Cells& cells_;
  const uint64_t firstIteration_;
  Entry open_;
};

}  // namespace uvscope
