#pragma once

#include <uv.h>

#include <vector>

#include "../owned.h"
#include "clock.h"
#include "phase.h"
#include "recorder.h"

namespace uvscope {

// Follows one loop through its phases, numbers its iterations and feeds the sinks.
//
// Its markers are unreferenced handles that libuv runs like any other: the last prepare handle
// (poll is next), the last check handle (close is next) and a timer ahead of all timers. The loop's
// owner reports the phases that it can see better, through Enter().
class Probe {
 public:
  class Owner {
   public:
    // Whether its entries have a recorder's code in them. That is faster for a recording, and
    // slower for any other sink.
    static constexpr bool kInlinesRecorder = false;

    // Calls the JavaScript listeners.
    virtual void Announce(const Entry& entry) = 0;
    // All the time that the loop has slept in poll.
    virtual uint64_t SleptNs() = 0;
    // The same, asked as poll ends.
    virtual uint64_t SleptInPollNs() = 0;
    // Called from the timers marker, before the entry.
    virtual void BeforeTimers() {}
    // Called after the entry to poll, just before libuv chooses how long to sleep.
    virtual void BeforeSleep() {}
    // Asked at the end of check: whether the loop is sure to have no close callback to call.
    virtual bool IsCloseEmpty() = 0;
    // Calls the probe's function of this name, if the owner wants its next timers pass reported.
    virtual void MarkNextTimers() = 0;
    // Called when a loop that had no listener and no sink gets one.
    virtual void OnWatched() {}

   protected:
    ~Owner() = default;
  };

  // `timersOpenPass` is what the survey saw: whether a pass of uv_run's loop begins with timers.
  Probe(uv_loop_t* loop, Owner& owner, bool timersOpenPass);

  // `Final` is the owner's own class. Where it is given, the owner is not called virtually.
  template <typename Final>
  void Start() {
    uv_prepare_start(lastPrepare_.get(), CallOwner<Probe, &Probe::OnLastPrepare<Final>>);
  }
  // Starts the last check handle, which shows where a pass ends. An owner that sees every callback
  // can do without it until it has a check handle, a pending callback or a watcher.
  template <typename Final>
  void MarkCloses() {
    uv_check_start(lastCheck_.get(), CallOwner<Probe, &Probe::OnLastCheck<Final>>);
  }
  void Stop();

  // Reports that libuv is in `phase`.
  template <typename Final = Owner>
  __attribute__((always_inline)) inline void Enter(Phase phase);
  // Takes up a position that was found, not entered, and so tells nobody.
  Position Join(Phase phase, bool late);
  // The position that entering `phase` leads to. `late` is known of a timers pass or a pending
  // round that comes after poll in its pass.
  Position PositionIn(Phase phase, bool late) const;

  // Says that libuv has nothing to call in the phases of `mask`, until the next call. Each is given
  // no length, and the clock is not read again for the entry that follows it.
  void ExpectEmpty(uint32_t mask) { emptyPhases_ = mask; }
  // Makes that the rule at every entry, for an owner that sees every callback.
  void AlwaysExpectEmpty(uint32_t mask) { alwaysEmpty_ = mask; }
  uint32_t emptyPhases() const { return emptyPhases_; }
  const uv_prepare_t* lastPrepare() const { return lastPrepare_.get(); }

  // Makes the next timers pass report itself. The marker is due, so it must be withdrawn before
  // poll and cannot be started from a timers pass.
  void MarkNextTimers();
  void UnmarkNextTimers() {
    if (marksNextTimers_) uv_timer_stop(timers_.get());
    marksNextTimers_ = false;
  }
  bool marksNextTimers() const { return marksNextTimers_; }
  // Moves the markers behind handles that libuv was running when Start() was called.
  void MoveMarkersLast();

  // A sink must be removed before it is destroyed.
  void AddSink(Sink& sink);
  void RemoveSink(Sink& sink);
  // Announces the phases whose bits are set in `mask`.
  void Listen(uint32_t mask);

  // Where the loop is at this moment, for a sink that starts in the middle of a phase.
  Entry Now() { return {position_, clock_.NowNs(), owner_.SleptNs()}; }
  uint64_t NowNs() { return clock_.NowNs(); }
  // Whether this pass has run a pending or an idle callback, which keeps `once` from sleeping.
  bool passWasBusy() const { return busyIteration_ == position_.iteration; }
  // The last entry that the sinks were given.
  const Entry& lastEntry() const { return lastEntry_; }
  uv_loop_t* uv() const { return timers_.get()->loop; }
  bool watched() const { return watched_; }
  const Position& position() const { return position_; }
  // Rises at every change of phase.
  uint64_t visit() const { return visit_; }
  // Under UV_RUN_ONCE, old releases follow the pass with more timers.
  void set_timersAreLate(bool late) { timersAreLate_ = late; }

 private:
  enum class Stage : uint8_t { kBetweenPasses, kBeforePoll, kAfterPoll };

  template <typename Final>
  __attribute__((always_inline)) inline void Publish(Phase previous, Position position);
  void UpdateWatched();
  void OnTimers();
  template <typename Final>
  void OnLastPrepare();
  template <typename Final>
  void OnLastCheck();

  Owner& owner_;
  const bool timersOpenPass_;
  Marker<uv_timer_t> timers_;
  Marker<uv_prepare_t> lastPrepare_;
  Marker<uv_check_t> lastCheck_;

  Position position_{Phase::kMain, 0};
  Stage stage_ = Stage::kBetweenPasses;
  uint64_t visit_ = 0;
  uint64_t busyIteration_ = 0;
  bool timersAreLate_ = false;
  bool marksNextTimers_ = false;

  bool watched_ = false;
  uint32_t mask_ = 0;
  uint32_t emptyPhases_ = 0, alwaysEmpty_ = 0;
  std::vector<Sink*> sinks_;
  Recorder* loneRecorder_ = nullptr;  // the only sink, if it is one
  Clock clock_;
  Entry lastEntry_{};
};

// These are inline because nearly every caller names its phase, and most branches then fall away.

inline Position Probe::PositionIn(Phase phase, bool late) const {
  bool opensPass = false;
  if (phase == Phase::kTimers) {
    opensPass = timersOpenPass_ && !late && !timersAreLate_ && stage_ != Stage::kBeforePoll;
  } else if (phase == Phase::kPending) {
    opensPass = !late && stage_ == Stage::kBetweenPasses;
  } else if (phase == Phase::kIdle || phase == Phase::kPrepare) {
    opensPass = stage_ != Stage::kBeforePoll;
  } else {
    // The probe may have started part of the way through its first pass.
    opensPass = IsInsideRun(phase) && position_.iteration == 0;
  }
  return {phase, position_.iteration + opensPass};
}

inline Position Probe::Join(Phase phase, bool late) {
  const Position next = PositionIn(phase, late);
  if (phase == Phase::kPoll) {
    stage_ = Stage::kAfterPoll;
  } else if (phase > Phase::kPoll) {
    stage_ = Stage::kBetweenPasses;
  } else if (next.iteration != position_.iteration) {
    stage_ = Stage::kBeforePoll;
  }
  position_ = next;
  ++visit_;
  return next;
}

template <typename Final>
inline void Probe::Publish(Phase previous, Position position) {
  const uint64_t timeNs = (emptyPhases_ & Bit(previous)) != 0 ? lastEntry_.timeNs : clock_.NowNs();
  const uint64_t sleptNs =
      previous == Phase::kPoll ? static_cast<Final&>(owner_).SleptInPollNs() : lastEntry_.sleptNs;
  lastEntry_ = {position, timeNs, sleptNs};
  emptyPhases_ |= alwaysEmpty_;
  if (Final::kInlinesRecorder && loneRecorder_ != nullptr) {
    loneRecorder_->OnEntry(position, timeNs, sleptNs);
  } else {
    for (Sink* sink : sinks_) sink->OnEntry(position, timeNs, sleptNs);
  }
  if ((mask_ & Bit(position.phase)) == 0) return;
  emptyPhases_ = 0;
  owner_.Announce(lastEntry_);
}

template <typename Final>
inline void Probe::Enter(Phase phase) {
  const Phase previous = position_.phase;
  if (phase == previous) return;
  const Position position = Join(phase, false);
  if (phase == Phase::kPending || phase == Phase::kIdle) busyIteration_ = position.iteration;
  if (watched_) Publish<Final>(previous, position);
}

template <typename Final>
void Probe::OnLastPrepare() {
  Enter<Final>(Phase::kPrepare);
  Enter<Final>(Phase::kPoll);
  UnmarkNextTimers();
  static_cast<Final&>(owner_).BeforeSleep();
}

// Where the survey saw a pass end with timers, nothing can come between an empty close and them. So
// they need no marker, unless a listener is to be called in close, where it might close a handle.
template <typename Final>
void Probe::OnLastCheck() {
  Final& owner = static_cast<Final&>(owner_);
  Enter<Final>(Phase::kCheck);
  const bool empty = mask_ == 0 && owner.IsCloseEmpty();
  if (empty) emptyPhases_ |= Bit(Phase::kClose);
  if (!empty || timersOpenPass_) owner.MarkNextTimers();
  Enter<Final>(Phase::kClose);
  if (!empty || timersOpenPass_) return;
  if (emptyPhases_ == 0) return owner.MarkNextTimers();  // a sink has had a listener called
  Enter<Final>(Phase::kTimers);
}

}  // namespace uvscope
