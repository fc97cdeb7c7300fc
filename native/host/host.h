#pragma once

#include <napi.h>
#include <uv.h>

#include <map>
#include <memory>

#include "../probe/probe.h"
#include "empty_phases.h"
#include "runs.h"
#include "sleep_meter.h"

namespace uvscope {

// The probe on this thread's own loop. Unlike a private loop's, its callbacks do not pass through
// uvscope. So it has further markers, at the head of idle, prepare and check, and it reads the
// stack to tell what no marker can: pending from its neighbours, and that uv_run has returned.
//
// A thread has one host, however many copies of the library it loads. Each has an Attachment.
class Host final : Probe::Owner {
 public:
  struct Listener {
    uint32_t mask;
    bool drains;
    Napi::FunctionReference announce;
  };

  // The host lives until the last holder of the result lets go.
  static std::shared_ptr<Host> OfThisThread(uv_loop_t* loop, const Survey& survey);
  static bool IsThisThreadWatched();
  Host(uv_loop_t* loop, const Survey& survey);

  // These are counted: the first Attach() starts the markers, and the last Detach() stops them.
  void Attach(bool beforeLoop, bool markersOnly);
  void Detach();
  bool IsAttached() { return state_ != State::kDetached; }

  // Replaces listener `id`, or adds one if that is 0. Returns its number.
  uint64_t Listen(uint64_t id, Listener listener);
  void StopListening(uint64_t id);

  // Called on `beforeExit`, the only notice that uv_run has returned and may be called again.
  void RunEnded();
  // Returns a packed position.
  double Where();
  // The same, but `main` until Node itself starts the loop, even after a nested run has returned.
  double WhereForStall();
  // How many runs that other addons have nested were under way at the last Where().
  int NestedRuns() { return nestedRuns_; }
  bool IsExact() { return runs_.trusted(); }

  // Called after starting a prepare or a check handle, which libuv puts in front of ours.
  void MoveMarkersFirst();

  Phase PhaseFromAnotherThread() const {
    return runs_.trusted() ? runs_.LatestPhase() : Phase::kUnknown;
  }

  SleepMeter& sleep() { return sleep_; }
  uv_loop_t* uv() { return loop_; }
  Probe& probe() { return probe_; }

 private:
  friend class Probe;

  enum class State : uint8_t {
    kDetached,   // no marker is started, and nothing may start or move one
    kUnsettled,  // attached in the middle of a run, and the position is not yet known
    kSettled,    // the position has been seen, by a marker or on the stack
  };

  void Announce(const Entry& entry) override;
  uint64_t SleptNs() override { return sleep_.SleptNs(); }
  uint64_t SleptInPollNs() override { return maySleep_ ? SleptNs() : probe_.lastEntry().sleptNs; }
  void BeforeTimers() override;
  void BeforeSleep() override;
  bool IsCloseEmpty() override;
  void MarkNextTimers() override;

  void OnIdle();
  void OnFirstPrepare();
  void OnFirstCheck();
  void OnLastTimer() { beforeLastTimer_ = false; }
  __attribute__((always_inline)) inline void Observe(Phase phase);
  void UpdateMask();
  Phase PhaseByMarkers() const;

  uv_loop_t* const loop_;
  const Survey& survey_;
  Probe probe_;
  Runs runs_;
  SleepMeter sleep_;
  EmptyPhases empty_;
  Marker<uv_idle_t> idle_;
  Marker<uv_prepare_t> firstPrepare_;
  Marker<uv_check_t> firstCheck_;
  Marker<uv_timer_t> lastTimer_;

  State state_ = State::kDetached;
  size_t attachments_ = 0;
  std::map<uint64_t, Listener> listeners_;  // by number, which is the order of their adding
  uint64_t lastListenerId_ = 0;
  bool beforeLastTimer_ = false;
  bool maySleep_ = true;  // false only in a poll that an idle handle keeps awake
  int nestedRuns_ = 0;
  unsigned announcements_ = 0;  // how many are under way; a listener may nest a run
};

}  // namespace uvscope
