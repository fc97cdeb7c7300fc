#pragma once

#include <memory>
#include <unordered_map>

#include "probe.h"

namespace uvscope {

// The sinks that one owner in JavaScript has put on a probe, by number. They end with this object,
// so that one owner's end leaves the sinks of the others alone.
class Sinks {
 public:
  explicit Sinks(Probe& probe) : probe_(probe) {}
  ~Sinks() {
    for (const auto& entry : sinks_) probe_.RemoveSink(*entry.second);
  }

  // Returns the sink's number, or 0 if it cannot be made.
  uint32_t Add(uint32_t kind, Napi::Float64Array cells) {
    auto sink = Sink::Make(static_cast<SinkKind>(kind), cells, probe_.Now(), probe_.uv());
    if (!sink) return 0;
    probe_.AddSink(*sink);
    sinks_.emplace(++lastId_, std::move(sink));
    return lastId_;
  }

  void Refresh(uint32_t id) {
    if (const auto found = sinks_.find(id); found != sinks_.end())
      found->second->Refresh(probe_.Now());
  }

  // Its cells are refreshed a last time.
  void Remove(uint32_t id) {
    Refresh(id);
    const auto removed = sinks_.extract(id);
    if (removed) probe_.RemoveSink(*removed.mapped());
  }

 private:
  Probe& probe_;
  uint32_t lastId_ = 0;
  std::unordered_map<uint32_t, std::unique_ptr<Sink>> sinks_;
};

}  // namespace uvscope
