#pragma once

#include "sink.h"

namespace uvscope {

// Cells: the number of entries seen, then a packed position and a time for each that fits.
class Recorder final : public Sink {
 public:
  static constexpr size_t kMinCells = 1;

  Recorder(Napi::Float64Array cells, const Entry&) : Sink(cells) {}

  void OnEntry(Position position, uint64_t timeNs, uint64_t sleptNs) override {
    const Entry entry{position, timeNs, sleptNs};
    if (!IsInsideRun(entry.position.phase)) return;
    const size_t at = 1 + 2 * seen_;
    cells_[0] = ToCell(++seen_);
    if (at + 2 > size_) return;
    cells_[at] = entry.position.Packed();
    cells_[at + 1] = ToCell(entry.timeNs);
  }

 private:
  uint64_t seen_ = 0;
};

}  // namespace uvscope
