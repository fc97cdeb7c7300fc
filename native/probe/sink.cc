#include "sink.h"

namespace uvscope {
namespace {

// Cells: the number of entries seen, then a packed position and a time for each that fits.
class Recorder final : public Sink {
 public:
  using Sink::Sink;

  void OnEntry(const Entry& entry) override {
    if (!IsInsideRun(entry.position.phase)) return;
    const size_t at = 1 + 2 * seen_;
    cells_[0] = static_cast<double>(++seen_);
    if (at + 2 > size_) return;
    cells_[at] = entry.position.Packed();
    cells_[at + 1] = static_cast<double>(static_cast<int64_t>(entry.timeNs));
  }

 private:
  int64_t seen_ = 0;
};

}  // namespace

std::unique_ptr<Sink> Sink::Make(uint32_t kind, Napi::Float64Array cells, const Entry&) {
  if (kind == kRecorder && cells.ElementLength() >= 1) return std::make_unique<Recorder>(cells);
  return nullptr;
}

}  // namespace uvscope
