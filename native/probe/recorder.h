#pragma once

#include <utility>

#include "../huge_pages.h"
#include "sink.h"

namespace uvscope {

// Counts every entry, and writes down those that fit, as lib/loop/layout.ts describes.
class Recorder final : public Sink {
 public:
  // `bytes` is the size of the head together with the entries that follow it.
  Recorder(RecordingHead& head, size_t bytes, const Entry& now)
      : head_(head),
        next_(reinterpret_cast<uint32_t*>(&head + 1)),
        capacity_((bytes - sizeof head) / (2 * sizeof *next_)),
        lastNs_(now.timeNs),
        iteration_(now.position.iteration) {
    head_ = {0, ToCell(iteration_), ToCell(lastNs_)};
    // A short recording touches only the start, and should take no more memory than it uses.
    constexpr size_t kStartBytes = 1 << 18;
    if (bytes > kStartBytes)
      PreferHugePages(reinterpret_cast<char*>(&head) + kStartBytes, bytes - kStartBytes);
  }

  Recorder* AsRecorder() override { return this; }

  __attribute__((always_inline)) void OnEntry(Position position, uint64_t timeNs,
                                              uint64_t) override {
    if (!IsInsideRun(position.phase) || seen_++ >= capacity_) return;
    uint32_t tag = Index(position.phase);
    if (position.iteration != iteration_) {
      iteration_ = position.iteration;
      tag |= kRecordedOpensIteration;
    }
    if (timeNs == lastNs_) return Write(0, tag);
    const uint64_t stepNs = timeNs - std::exchange(lastNs_, timeNs);
    if (const uint64_t high = stepNs >> (32 - kRecordedTagBits)) Write(high, kRecordedLongStep);
    Write(stepNs, tag);
  }

  void Refresh(const Entry&) override { head_.seen = ToCell(seen_); }

 private:
  // The bits of `number` that do not fit are lost.
  void Write(uint64_t number, uint32_t tag) {
    *next_++ = static_cast<uint32_t>(number << kRecordedTagBits) | tag;
  }

  RecordingHead& head_;
  uint32_t* next_;
  const size_t capacity_;
  uint64_t lastNs_;
  uint64_t iteration_;
  uint64_t seen_ = 0;
};

}  // namespace uvscope
