#include "sink.h"

#include "monitor.h"
#include "recorder.h"

namespace uvscope {

std::unique_ptr<Sink> Sink::Make(SinkKind kind, Napi::Float64Array cells, const Entry& now,
                                 uv_loop_t* loop) {
  std::unique_ptr<Sink> sink;
  if (auto* all = CellsAs<Monitor::Cells>(cells); all && kind != SinkKind::kRecorder) {
    const bool ofHost = kind == SinkKind::kHostMonitor;
    sink = std::make_unique<Monitor>(*all, now, ofHost ? PoolMeter::OfThisThread(loop) : nullptr);
  } else if (auto* head = CellsAs<RecordingHead>(cells); head && kind == SinkKind::kRecorder) {
    sink = std::make_unique<Recorder>(*head, cells.ByteLength(), now);
  }
  if (sink) sink->cells_ = Napi::Persistent(cells);
  return sink;
}

}  // namespace uvscope
