#pragma once

#include <unistd.h>

#include <cmath>
#include <optional>
#include <string>

#include "../json.h"
#include "../probe/sink.h"
#include "script_stack.h"

namespace uvscope {

// Words the one line that says that a stall is still going on. Its owner does the locking.
class StuckAlarm {
 public:
  // `afterNs` may be infinite.
  StuckAlarm(double afterNs, uint32_t threadId) : afterNs_(afterNs), threadId_(threadId) {}

  // Called by the watchdog during a stall that began at `fromNs`. Returns the line when it is due.
  std::optional<std::string> Check(Phase phase, uint64_t fromNs, uint64_t nowNs) {
    // An interrupt that has not come in this time is held up by a native call.
    constexpr uint64_t kPatienceNs = 100000000;
    if (toldOfNs_ == fromNs || Since(fromNs, nowNs) < afterNs_) return std::nullopt;
    if (!asked_ || asked_->fromNs != fromNs) asked_ = Asked{fromNs, nowNs, std::nullopt};
    if (!asked_->frames && nowNs < asked_->atNs + kPatienceNs) return std::nullopt;
    Json json;
    json.Add("pid", getpid()).Add("threadId", threadId_).Add("phase", kPhaseNames[Index(phase)]);
    json.Add("durationNs", nowNs - fromNs).Add("stuck", true);
    json.AddList("frames", asked_->frames.value_or(Frames()), [&](const Frame& frame) {
      json.Add("name", frame.name).Add("file", frame.file).Add("line", frame.line);
    });
    toldOfNs_ = fromNs;
    asked_.reset();
    return json.Finish() + '\n';
  }

  bool WantsStack(uint64_t fromNs) const {
    return asked_ && asked_->fromNs == fromNs && !asked_->frames;
  }

  void TakeStack(const ScriptStack& stack) {
    Frames& frames = asked_->frames.emplace();
    for (const ScriptStack::Frame& frame : stack.frames()) {
      const std::string name = stack.NameOf(frame);
      frames.push_back({name.empty() ? "(anonymous)" : name, stack.UrlOf(frame), frame.line});
    }
  }

  // How long a stall that is `ageNs` old has until it is due. Infinite if it is past that.
  double LeftNs(uint64_t ageNs) const { return ageNs < afterNs_ ? afterNs_ - ageNs : HUGE_VAL; }

 private:
  struct Frame {
    std::string name, file;
    int line;
  };
  using Frames = std::vector<Frame>;
  struct Asked {
    uint64_t fromNs, atNs;
    std::optional<Frames> frames;
  };

  const double afterNs_;
  const uint32_t threadId_;
  std::optional<Asked> asked_;
  std::optional<uint64_t> toldOfNs_;
};

}  // namespace uvscope
