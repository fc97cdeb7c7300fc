#pragma once

#include <napi.h>

#include <algorithm>
#include <memory>

#include "phase.h"

namespace uvscope {

// The time between two entries. Sleep comes at the start of poll, before any callback.
struct Span {
  Span(const Entry& from, const Entry& to)
      : sleptNs(std::min(to.sleptNs - std::min(from.sleptNs, to.sleptNs), to.timeNs - from.timeNs)),
        workNs(to.timeNs - from.timeNs - sleptNs) {}
  const uint64_t sleptNs;
  const uint64_t workNs;
};

// Something that the probe feeds. A sink writes into an array that JavaScript made and reads, so it
// calls no JavaScript and allocates nothing.
class Sink {
 public:
  // The numbering is shared with `SinkKind` in lib/loop/addon.ts.
  enum Kind : uint32_t { kRecorder, kMonitor, kSpans };

  // `now` is where the loop is as the sink starts. Null for an unknown kind or too small an array.
  static std::unique_ptr<Sink> Make(uint32_t kind, Napi::Float64Array cells, const Entry& now);

  explicit Sink(Napi::Float64Array cells)
      : cells_(cells.Data()), size_(cells.ElementLength()), keep_(Napi::Persistent(cells)) {}
  virtual ~Sink() = default;

  // Called at each phase entry, and with Phase::kOutside when a run ends.
  // The parts come in registers: copying a structure that has just been written stalls the
  // processor.
  virtual void OnEntry(Position position, uint64_t timeNs, uint64_t sleptNs) = 0;

 protected:
  double* const cells_;
  const size_t size_;

 private:
  friend class Probe;
  size_t indexInProbe_ = 0;
  Napi::Reference<Napi::Float64Array> keep_;
};

}  // namespace uvscope
