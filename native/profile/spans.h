#pragma once

#include <vector>

#include "../json.h"
#include "../probe/sink.h"

namespace uvscope {

// Keeps the long stretches of work and of sleep, and the longest spell of spinning.
class Spans {
 public:
  struct Kept {
    Position position;
    uint64_t fromNs;
    uint64_t lengthNs;
    bool asleep;
  };

  // Work is a stall from `stallNs`, and is kept. Any other span is kept from `shortestNs`.
  Spans(double stallNs, double shortestNs, const Entry& now)
      : stallNs_(stallNs), shortestNs_(shortestNs), open_(now), pass_(now), spinFrom_(now) {}

  void OnEntry(const Entry& entry) {
    const Span span(open_, entry);
    if (span.sleptNs >= shortestNs_) {
      kept_.push_back({open_.position, open_.timeNs, span.sleptNs, true});
    }
    const Kept work{open_.position, open_.timeNs + span.sleptNs, span.workNs, false};
    if (span.workNs >= stallNs_) stalls_.push_back(work);
    if (span.workNs >= std::min(stallNs_, shortestNs_)) kept_.push_back(work);
    if (entry.position.phase == Phase::kIdle) keptAwake_ = true;
    if (entry.position.phase == Phase::kCheck) EndPass(entry);
    open_ = entry;
  }

  // The entry to the phase that is running.
  const Entry& open() const { return open_; }
  // Leaves the time from that entry until `timeNs` out of the running phase.
  void SkipTo(uint64_t timeNs) { open_.timeNs = timeNs; }

  // These two are of the spans since the last Take().
  const std::vector<Kept>& stalls() const { return stalls_; }
  size_t count() const { return kept_.size(); }

  void Take(Json& json) {
    json.AddList("spans", kept_, [&](const Kept& span) {
      json.Add("position", span.position.Packed()).Add("fromNs", span.fromNs);
      json.Add("lengthNs", span.lengthNs).Add("asleep", span.asleep);
    });
    json.AddObject("spin", [&] {
      json.Add("iterations", spin_.iterations).Add("fromNs", spin_.fromNs);
      json.Add("lengthNs", spin_.lengthNs);
    });
    kept_.clear();
    stalls_.clear();
  }

 private:
  // A server at full load never sleeps either, and is not spinning. So a pass counts only if an
  // idle handle kept it awake, or if it was too short to have done any I/O.
  void EndPass(const Entry& entry) {
    constexpr uint64_t kEmptyPassNs = 5000;
    const Span pass(pass_, entry);
    if (pass.sleptNs > 0 || !(keptAwake_ || pass.workNs < kEmptyPassNs)) spinFrom_ = entry;
    const uint64_t lengthNs = entry.timeNs - spinFrom_.timeNs;
    if (lengthNs > spin_.lengthNs) {
      spin_ = {entry.position.iteration - spinFrom_.position.iteration, spinFrom_.timeNs, lengthNs};
    }
    keptAwake_ = false;
    pass_ = entry;
  }

  const double stallNs_, shortestNs_;
  std::vector<Kept> kept_, stalls_;
  Entry open_;
  Entry pass_;      // the last entry to check
  Entry spinFrom_;  // the entry to check that ended the last pass that was not spinning
  struct {
    uint64_t iterations, fromNs, lengthNs;
  } spin_{};
  bool keptAwake_ = false;
};

}  // namespace uvscope
