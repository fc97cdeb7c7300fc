#pragma once

#include <cmath>

#include "sink.h"

namespace uvscope {

// For the profiler: keeps the long spans of work and sleep, and the longest spell of spinning.
// The cells are named in lib/profile/cells.ts, which empties the list by setting its count to 0.
class Spans final : public Sink {
 public:
  enum Cell : size_t {
    kStallNs,     // given: work this long is always kept
    kShortestNs,  // given: other spans are kept from this length, while half the list is free
    kCount,
    kDropped,
    kOpenPosition,
    kOpenFromNs,
    kOpenSleptNs,
    kSpinPasses,
    kSpinFromNs,
    kSpinNs,
    kList,  // a packed position, a start and a length for each span; a negative length is sleep
  };
  static constexpr size_t kMinCells = kList;

  Spans(Napi::Float64Array cells, const Entry& now) : Sink(cells), pass_(now), spinFrom_(now) {
    Open(now);
  }

  void OnEntry(Position position, uint64_t timeNs, uint64_t sleptNs) override {
    const Entry entry{position, timeNs, sleptNs};
    const Span span(open_, entry);
    if (span.sleptNs > 0) Keep(open_.timeNs, -ToCell(span.sleptNs));
    Keep(open_.timeNs + span.sleptNs, ToCell(span.workNs));
    if (entry.position.phase == Phase::kIdle) keptAwake_ = true;
    if (entry.position.phase == Phase::kCheck) EndPass(entry);
    Open(entry);
  }

 private:
  void Open(const Entry& entry) {
    open_ = entry;
    cells_[kOpenPosition] = entry.position.Packed();
    cells_[kOpenFromNs] = ToCell(entry.timeNs);
    cells_[kOpenSleptNs] = ToCell(entry.sleptNs);
  }

  void Keep(uint64_t fromNs, double lengthNs) {
    const bool stall = lengthNs >= cells_[kStallNs];
    if (!stall && std::abs(lengthNs) < cells_[kShortestNs]) return;
    const size_t at = kList + 3 * static_cast<size_t>(cells_[kCount]);
    if (at + 3 > (stall ? size_ : size_ / 2)) {
      cells_[kDropped] += 1;
      return;
    }
    cells_[at] = open_.position.Packed();
    cells_[at + 1] = ToCell(fromNs);
    cells_[at + 2] = lengthNs;
    cells_[kCount] += 1;
  }

  // A server at full load never sleeps either. A spinning pass is one that an idle handle kept
  // awake, or that is too short to have done any I/O.
  void EndPass(const Entry& entry) {
    constexpr uint64_t kEmptyPassNs = 5000;
    const Span pass(pass_, entry);
    if (pass.sleptNs > 0 || !(keptAwake_ || pass.workNs < kEmptyPassNs)) spinFrom_ = entry;
    const double spinNs = ToCell(entry.timeNs - spinFrom_.timeNs);
    if (spinNs > cells_[kSpinNs]) {
      cells_[kSpinPasses] = ToCell(entry.position.iteration - spinFrom_.position.iteration);
      cells_[kSpinFromNs] = ToCell(spinFrom_.timeNs);
      cells_[kSpinNs] = spinNs;
    }
    keptAwake_ = false;
    pass_ = entry;
  }

  Entry open_{};
  Entry pass_;
  Entry spinFrom_;
  bool keptAwake_ = false;
};

}  // namespace uvscope
