#pragma once

#include <napi.h>

#include <memory>

#include "phase.h"

namespace uvscope {

// Something that the probe feeds. A sink writes into an array that JavaScript made and reads, so it
// calls no JavaScript and allocates nothing.
class Sink {
 public:
  // The numbering is shared with `SinkKind` in lib/loop/addon.ts.
  enum Kind : uint32_t { kRecorder };

  // `now` is where the loop is as the sink starts. Null for an unknown kind or too small an array.
  static std::unique_ptr<Sink> Make(uint32_t kind, Napi::Float64Array cells, const Entry& now);

  explicit Sink(Napi::Float64Array cells)
      : cells_(cells.Data()), size_(cells.ElementLength()), keep_(Napi::Persistent(cells)) {}
  virtual ~Sink() = default;

  // Called at each phase entry, and with Phase::kOutside when a run ends.
  virtual void OnEntry(const Entry& entry) = 0;

 protected:
  double* const cells_;
  const size_t size_;

 private:
  Napi::Reference<Napi::Float64Array> keep_;
};

}  // namespace uvscope
