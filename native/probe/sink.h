#pragma once

#include <napi.h>
#include <uv.h>

#include <algorithm>
#include <memory>

#include "phase.h"

namespace uvscope {

// Two threads read the clock, so a later reading may be a little less than an earlier one.
constexpr uint64_t Since(uint64_t earlierNs, uint64_t laterNs) {
  return laterNs - std::min(earlierNs, laterNs);
}

// The time between two entries. Sleep comes at the start of poll, before any callback.
struct Span {
  __attribute__((always_inline)) Span(const Entry& from, const Entry& to)
      : sleptNs(std::min(Since(from.sleptNs, to.sleptNs), Since(from.timeNs, to.timeNs))),
        workNs(Since(from.timeNs, to.timeNs) - sleptNs) {}
  const uint64_t sleptNs;
  const uint64_t workNs;
};

class Recorder;

// Something that the probe feeds. It must call no JavaScript.
class Sink {
 public:
  // Makes a sink that writes into `cells`, which JavaScript reads. `now` is where the loop is as it
  // starts. Null for an unknown kind or too small an array.
  static std::unique_ptr<Sink> Make(SinkKind kind, Napi::Float64Array cells, const Entry& now,
                                    uv_loop_t* loop);

  virtual ~Sink() = default;

  // Called at each phase entry, and with Phase::kOutside when a run ends. It takes an Entry's
  // fields one by one, because copying a structure that has just been written stalls the processor.
  virtual void OnEntry(Position position, uint64_t timeNs, uint64_t sleptNs) = 0;
  // Called before JavaScript reads the cells, to add what has not ended.
  virtual void Refresh(const Entry&) {}
  virtual Recorder* AsRecorder() { return nullptr; }

 private:
  friend class Probe;
  size_t indexInProbe_ = 0;
  Napi::Reference<Napi::Float64Array> cells_;  // keeps the array from being collected
};

}  // namespace uvscope
