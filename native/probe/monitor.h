#pragma once

#include "sink.h"

namespace uvscope {

// Counts each phase's durations into a histogram. lib/loop/monitor.ts reads the percentiles.
//
// Cells: the iterations, then a row for each phase and one for poll's sleep. A row is the total,
// the maximum, and 32 buckets for each power of two.
class Monitor final : public Sink {
 public:
  static constexpr size_t kBuckets = 44 * 32;
  static constexpr size_t kRowCells = 2 + kBuckets;
  static constexpr size_t kSleepRow = Index(Phase::kMain);
  static constexpr size_t kMinCells = 1 + (kSleepRow + 1) * kRowCells;

  Monitor(Napi::Float64Array cells, const Entry& now)
      : Sink(cells), firstIteration_(now.position.iteration), open_(now) {}

  void OnEntry(Position position, uint64_t timeNs, uint64_t sleptNs) override {
    const Entry entry{position, timeNs, sleptNs};
    const Phase phase = open_.position.phase;
    const Span span(open_, entry);
    if (phase == Phase::kPoll) Add(kSleepRow, span.sleptNs);
    if (IsInsideRun(phase)) Add(Index(phase), span.workNs);
    cells_[0] = ToCell(entry.position.iteration - firstIteration_);
    open_ = entry;
  }

 private:
  void Add(size_t row, uint64_t ns) {
    double* cells = cells_ + 1 + row * kRowCells;
    const unsigned shift = 58 - __builtin_clzll(ns | 32);
    cells[0] += ToCell(ns);
    cells[1] = std::max(cells[1], ToCell(ns));
    cells[2 + std::min<size_t>(32 * shift + (ns >> shift), kBuckets - 1)] += 1;
  }

  const uint64_t firstIteration_;
  Entry open_;
};

}  // namespace uvscope
