#pragma once

#include <optional>

#include "../probe/sink.h"
#include "call_tree.h"

namespace uvscope {

// Follows the spells in which a loop goes round without sleeping, and keeps the stacks of one that
// is the longest so far.
class Spin {
 public:
  Spin(const Entry& now, double stallNs) : stallNs_(stallNs), pass_(now), from_(now) {}

  // Returns whether such a spell begins to be the longest, or ends, with this entry. It must then
  // be written before the next call.
  bool OnEntry(const Entry& entry) {
    if (entry.position.phase == Phase::kIdle) keptAwake_ = true;
    if (entry.position.phase != Phase::kCheck) return false;
    if (std::exchange(ended_, false)) {
      from_ = to_ = pass_;
      stacks_.reset();
      underStallsNs_ = 0;
      written_ = false;
    }
    // A server at full load never sleeps either, and is not spinning. So a pass counts only if an
    // idle handle kept it awake, or if it was too short to have done any I/O.
    constexpr uint64_t kEmptyPassNs = 5000;
    const Span pass(pass_, entry);
    ended_ = pass.sleptNs > 0 || !(keptAwake_ || pass.workNs < kEmptyPassNs);
    keptAwake_ = false;
    pass_ = entry;
    if (!ended_) to_ = entry;
    if (!ended_ && pass.workNs < stallNs_) underStallsNs_ += pass.workNs;
    return (ended_ || !written_) && IsLongest();
  }

  void LeaveOut(uint64_t ns) { pass_.timeNs += ns; }

  // Whether the latest spell is long, and has outgrown all that have been written.
  bool IsLongest() const {
    constexpr uint64_t kLongNs = 100000000, kManyIterations = 100;
    // Slow passes are few. Unless they are stalls, nothing else would show that they use a core.
    constexpr uint64_t kLongIfSlowNs = 500000000, kManyIfSlow = 20;
    return lengthNs() > std::max(kLongNs, longestNs_) &&
           iterations() >= (underStallsNs_ >= kLongIfSlowNs ? kManyIfSlow : kManyIterations);
  }

  void AddSamples(const Sampler::Part& part) {
    if (lengthNs() == 0) return;
    if (!stacks_) stacks_.emplace();
    for (const Sampler::Sample& sample : part.Since(from_.timeNs)) {
      if (!ended_ || sample.timeNs <= to_.timeNs) stacks_->AddSample(sample);
    }
    stacks_->EndPart();
  }

  void Write(Json& json) {
    longestNs_ = lengthNs();
    written_ = true;
    json.Add("kind", "spin").Add("fromNs", from_.timeNs).Add("lengthNs", lengthNs());
    json.Add("iterations", iterations()).Add("ended", ended_);
    stacks_.value_or(CallTree()).Write(json);
  }

 private:
  uint64_t lengthNs() const { return to_.timeNs - from_.timeNs; }
  uint64_t iterations() const { return to_.position.iteration - from_.position.iteration; }

  const double stallNs_;
  Entry pass_;               // the last entry to check
  Entry from_, to_ = from_;  // those that begin and end the latest spell
  bool ended_ = false, written_ = false;
  bool keptAwake_ = false;
  uint64_t underStallsNs_ = 0;  // the time of its passes that were too short to be stalls
  uint64_t longestNs_ = 0;
  std::optional<CallTree> stacks_;
};

}  // namespace uvscope
