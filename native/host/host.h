#pragma once

#include <napi.h>
#include <uv.h>

#include <optional>

#include "../probe/probe.h"
#include "frames.h"
#include "sampler.h"
#include "sleep_meter.h"

namespace uvscope {

// The probe on this thread's own loop. Its callbacks do not pass through us, so more markers stand
// at the head of idle, prepare and check, and the stack says what no marker can.
class Host final : Probe::Owner {
 public:
  Host(uv_loop_t* loop, const Survey& survey, Napi::Function announce);

  // `beforeLoop` says that Node has not yet started the loop.
  void Attach(bool beforeLoop, bool markersOnly);
  void Detach();
  // Called on `beforeExit`, the only notice that uv_run has returned and may be called again.
  void RunEnded();
  // Returns a packed position.
  double Where();
  bool IsExact() { return exact_; }

  // Whether ticks and promise jobs run after the listeners.
  void SetDraining(bool drains) { drains_ = drains; }
  void MeterSleep() { sleep_.WatchSignals(); }
  // Called after starting a prepare or a check handle, which libuv puts in front of ours.
  void MoveMarkersFirst();

  // Starts the profiler's sampler. It runs until EndProfile(), which also closes the open span.
  void BeginProfile(Napi::Float64Array samples, double intervalNs, Napi::Function stop);
  void EndProfile();
  Phase PhaseFromAnotherThread() const { return frames_.LatestPhase(); }

  const SleepMeter& sleep() const { return sleep_; }
  uv_loop_t* uv() { return loop_; }
  Probe& probe() { return probe_; }

 private:
  void Announce(const Entry& entry) override;
  uint64_t SleptNs() override { return sleep_.SleptNs(); }
  void BeforeTimers() override;
  void BeforeSleep() override;
  void AfterCheck() override;

  void OnIdle();
  void OnFirstPrepare();
  void OnFirstCheck();
  void OnLastTimer() { inTimers_ = false; }
  void Observe(Phase phase);
  void MarkNextTimers();
  Phase PhaseByMarkers() const;

  uv_loop_t* const loop_;
  const Survey& survey_;
  Napi::FunctionReference announce_;
  Probe probe_;
  Frames frames_;
  SleepMeter sleep_;
  Marker<uv_idle_t> idle_;
  Marker<uv_prepare_t> firstPrepare_;
  Marker<uv_check_t> firstCheck_;
  Marker<uv_timer_t> lastTimer_;
  std::optional<Sampler> sampler_;

  bool attached_ = false;
  bool exact_ = false;
  bool settled_ = false;        // whether the position has been established since attaching
  bool knowsNodesRun_ = false;  // whether having no known run means being outside the loop
  bool markersInPlace_ = false;
  bool inTimers_ = false;
  bool announcing_ = false;
  bool drains_ = true;
};

}  // namespace uvscope
