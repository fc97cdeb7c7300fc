#pragma once

#include "../huge_pages.h"
#include "sink.h"

namespace uvscope {

// Counts every entry, and writes down those that fit.
class Recorder final : public Sink {
 public:
  // `bytes` is the size of the head together with the entries that follow it.
  Recorder(RecordingHead& head, size_t bytes)
      : head_(head),
        entries_(reinterpret_cast<RecordedEntry*>(&head + 1)),
        capacity_((bytes - sizeof head) / sizeof *entries_) {
    // A short recording touches only the start, and should take no more memory than it uses.
    constexpr size_t kStartBytes = 1 << 18;
    if (bytes > kStartBytes)
      PreferHugePages(reinterpret_cast<char*>(&head) + kStartBytes, bytes - kStartBytes);
  }

  void OnEntry(Position position, uint64_t timeNs, uint64_t) override {
    if (!IsInsideRun(position.phase)) return;
    if (seen_ < capacity_) entries_[seen_] = {position.Packed(), ToCell(timeNs)};
    head_.seen = ToCell(++seen_);
  }

 private:
  RecordingHead& head_;
  RecordedEntry* const entries_;
  const size_t capacity_;
  uint64_t seen_ = 0;
};

}  // namespace uvscope
