#include "sink.h"

#include "monitor.h"
#include "recorder.h"
#include "spans.h"

namespace uvscope {
namespace {

template <typename T>
std::unique_ptr<Sink> MakeIfFits(Napi::Float64Array cells, const Entry& now) {
  return cells.ElementLength() < T::kMinCells ? nullptr : std::make_unique<T>(cells, now);
}

}  // namespace

std::unique_ptr<Sink> Sink::Make(uint32_t kind, Napi::Float64Array cells, const Entry& now) {
  switch (kind) {
    case kRecorder: return MakeIfFits<Recorder>(cells, now);
    case kMonitor: return MakeIfFits<Monitor>(cells, now);
    case kSpans: return MakeIfFits<Spans>(cells, now);
    default: return nullptr;
  }
}

}  // namespace uvscope
