#pragma once

#include <vector>

#include "../json.h"
#include "../probe/sink.h"

namespace uvscope {

// Keeps the stretches of work and of sleep that are long enough to be drawn.
class Spans {
 public:
  Spans(double shortestNs, const Entry& now) : shortestNs_(shortestNs), open_(now) {}

  void OnEntry(const Entry& entry) {
    const Span span(open_, entry);
    if (span.sleptNs >= shortestNs_) {
      kept_.push_back({open_.position, open_.timeNs, span.sleptNs, true});
    }
    if (span.workNs >= shortestNs_) {
      kept_.push_back({open_.position, open_.timeNs + span.sleptNs, span.workNs, false});
    }
    open_ = entry;
  }

  // Leaves that much out of the running phase.
  void LeaveOut(uint64_t ns) { open_.timeNs += ns; }
  // Since the last Take().
  size_t count() const { return kept_.size(); }

  void Take(Json& json) {
    json.AddList("spans", kept_, [&](const Kept& span) {
      json.Add("position", span.position.Packed()).Add("fromNs", span.fromNs);
      json.Add("lengthNs", span.lengthNs).Add("asleep", span.asleep);
    });
    kept_.clear();
  }

 private:
  struct Kept {
    Position position;
    uint64_t fromNs;
    uint64_t lengthNs;
    bool asleep;
  };

  const double shortestNs_;
  std::vector<Kept> kept_;
  Entry open_;
};

}  // namespace uvscope
