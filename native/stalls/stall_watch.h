#pragma once

#include <napi.h>

#include <atomic>
#include <mutex>
#include <optional>

#include "../host/host.h"
#include "interrupter.h"
#include "startup.h"
#include "stretches.h"
#include "stuck_alarm.h"
#include "watchdog.h"

namespace uvscope {

// Finds the stalls of this thread's loop, and what was running in them.
//
// An ordinary visit costs a few stores. V8's profiler samples all the time, since a native call can
// be seen in no other way. All else begins only when the watchdog finds a visit going on for long.
class StallWatch final : Sink {
 public:
  struct Options {
    double thresholdNs;  // infinite if only the tap's entries are wanted
    double stuckNs;      // may be infinite
    uint32_t threadId;   // Node's
    bool contexts;
    // For an agent: spins are found too, the last finding can be made from another thread, and the
    // program's ticks and promise jobs do not run after `onFound`.
    bool forAgent;
  };

  // Is given the loop's entries on its thread, with a suspension counted as sleep.
  class Tap {
   public:
    // `found` says that the visit that has ended gave a finding.
    virtual void OnEntry(const Entry& entry, const Stretches::Move* move, bool found) = 0;
    // That much of the open visit was uvscope's own work.
    virtual void LeaveOut(uint64_t ns) = 0;

   protected:
    ~Tap() = default;
  };

  // `onFound` is called at the first entry after a finding, and must call Take().
  StallWatch(Host& host, const Options& options, Napi::Function onFound);
  ~StallWatch() override;

  // No watch of this thread reports what is done between these two. They nest.
  static void BeginOwnWork();
  static void EndOwnWork();

  // Returns the findings since the last call, as `Finding[]` of lib/loop/findings.ts.
  std::string Take();
  // The async contexts that those list, in order.
  napi_value TakeContexts();
  // Ends the open visit, and finds nothing more. Only an agent's can be ended by another thread.
  void Finish(bool cutShort, bool onLoopsThread);
  // Take(), for any thread, once it has finished.
  std::string TakeLast();

  void set_tap(Tap* tap) { tap_ = tap; }
  // Any thread may call these.
  Entry Now();
  uint64_t OpenWorkNs() { return Span(Open(), Now()).workNs; }
  uint64_t suspendedNs() const { return watchdog_.suspendedNs(); }
  // When the program was ready, or else when its loop began. 0 before that.
  uint64_t startedNs() const { return startedNs_; }
  // A pool's worker makes one visit of all its tasks and its waits for them. This is how much of
  // the visit that has just ended was not its longest task.
  uint64_t TakeBetweenTasksNs() { return betweenTasksNs_ == 0 ? 0 : betweenTasksNs_.exchange(0); }
  double thresholdNs() const { return options_.thresholdNs; }

 private:
  using Ending = Stretches::Ending;
  using Lock = std::lock_guard<std::recursive_mutex>;

  // These run on the loop's thread.
  void OnEntry(Position position, uint64_t timeNs, uint64_t sleptNs) override;
  bool EndLongVisit(const Entry& entry, bool spinIsDue, std::optional<Stretches::Move>& move);
  void SetOpen(const Entry& entry);
  void OnInterrupt();
  void NoteMove(const Stretches::Visit& visit);
  static void OnCollection(void* isolate, int type, int flags, void* self);
  static void OnCollected(void* isolate, int type, int flags, void* self);
  static void DeliverBetweenTasks(void*);
  void AskForDelivery();

  // This runs on the watchdog's.
  uint64_t Look();

  // These need `mutex_`.
  void Collect(const Stretches::Visit& visit, Ending ending, bool fromOutside = false);
  Stretches::Visit VisitUntil(const Entry& now);
  Entry Open() const;

  Host& host_;
  const Options options_;
  const uint64_t intervalNs_;  // between samples, while the sampler is alert
  const uint64_t longNs_;      // how long a visit works before the watchdog takes notes of it
  const Napi::FunctionReference onFound_;
  Tap* tap_ = nullptr;
  uint64_t listener_ = 0;  // the host's number for `onFound_`, while there are findings
  uint64_t nextPartNs_ = 0;
  uint64_t ownWorkFromNs_ = 0;
  std::optional<Spin> spin_;

  // The entry to the running phase.
  std::atomic<uint64_t> openNs_, openSleptNs_, openIteration_;
  std::atomic<Phase> openPhase_;
  std::atomic<uint64_t> startedNs_{0}, betweenTasksNs_{0};
  Startup startup_;

  // It guards this group. Taking a stack can start a collection, whose callback then locks it
  // again.
  std::recursive_mutex mutex_;
  std::optional<Sampler> sampler_;
  std::optional<Witness> witness_;
  std::optional<Stretches> stretches_;
  StuckAlarm alarm_;
  bool watching_ = true;  // false during own work
  bool finished_ = false;
  bool wantsNotes_ = false;
  uint64_t partFromNs_ = 0, lookedNs_ = 0, interruptedNs_ = 0;

  Interrupter interrupter_{[this] { OnInterrupt(); }};
  Watchdog watchdog_;
};

}  // namespace uvscope
