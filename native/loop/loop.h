#pragma once

#include <napi.h>
#include <uv.h>

#include <functional>
#include <list>
#include <memory>
#include <optional>

#include "../caller.h"
#include "../probe/sinks.h"
#include "handles.h"
#include "handles/timer.h"
#include "orders.h"
#include "pump.h"
#include "requests.h"

namespace uvscope {

// A private uv_loop_t. Handles and requests are known by numbers that JavaScript chooses, and every
// callback goes to one dispatcher that is lent for the run, so nothing here keeps JavaScript alive.
class Loop final : Probe::Owner {
 public:
  static Loop& Of(const uv_loop_t* loop) { return *static_cast<Loop*>(loop->data); }

  // `orders` must be long enough for an OrdersHead.
  explicit Loop(Napi::Float64Array orders) : orders_(*this, orders) {}
  // Cancels requests, closes every handle and calls no JavaScript. Never called during a run.
  ~Loop();
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;

  // Returns a libuv status. Nothing else may be called after a failure.
  int Open(uv_loop_t* host);

  // uv_run. With `onePass`, poll does not sleep and the run ends after its first pass.
  bool Run(uv_run_mode mode, Caller& caller, bool onePass = false);
  // Runs to the end from the host's loop. Returns a libuv status.
  int RunAsync(Napi::Function dispatcher);
  void EndAsync() { pump_.reset(); }
  void Stop();
  // Called after anything that may have changed when the loop is next due.
  void Changed() {
    if (pump_ && !running()) pump_->Arm();
  }

  // Calls the dispatcher from a callback of `handle`, which libuv runs in `phase`.
  template <typename... Args>
  __attribute__((always_inline)) napi_value Dispatch(Phase phase, const Handle& handle,
                                                     Args... args) {
    if (!running()) return nullptr;
    probe_->Enter<Loop>(phase);
    // A listener to that entry may have closed it, and its number may be another's already.
    return handle.id == 0 ? nullptr : Call(handle.id, args...);
  }

  // For a handle that stands for several callbacks, between which ticks must run. Returns whether
  // the dispatcher has more of them to call now, or nothing if it did not get as far as saying.
  std::optional<bool> DispatchOneOfMany(Phase phase, const Handle& handle) {
    const napi_value more = Dispatch(phase, handle);
    return more == nullptr ? std::nullopt : caller_->ToBool(more);
  }

  // For a callback that comes only once. If this run is cut off, `dispatch` waits for the start of
  // the next, where the loop is in no phase.
  template <typename Function>
  void DispatchOnce(Phase phase, Function dispatch) {
    if (!running()) return;
    probe_->Enter(phase);
    if (cutOff_) return owed_.push_back(dispatch);
    dispatch();
  }
  // Calls the dispatcher, and stops the run if JavaScript could not be run.
  template <typename Subject, typename... Args>
  __attribute__((always_inline)) napi_value Call(Subject subject, Args... args) {
    NoteWork();
    orders_.SetSubject(subject);
    const napi_value result = (*caller_)(args...);
    orders_.CarryOut();
    if (result == nullptr) {
      cutOff_ = true;
      Stop();
    }
    return result;
  }
  // Says that the running phase is not empty.
  void NoteWork() {
    if (probe_) probe_->ExpectEmpty(0);
  }
  bool IsAlive() { return !owed_.empty() || uv_loop_alive(&loop_) != 0; }

  int BackendTimeoutMs();
  void ReadMetrics(Napi::Float64Array cells);

  uv_loop_t* uv() { return &loop_; }
  Probe& probe() { return *probe_; }
  Sinks& sinks() { return *sinks_; }
  Handles& handles() { return handles_; }
  Timers& timers() { return timers_; }
  Orders& orders() { return orders_; }
  Requests& requests() { return requests_; }
  bool running() const { return caller_ != nullptr; }
  // Whether this run can call no more JavaScript, as after a `vm` timeout or a worker's
  // termination.
  bool cutOff() const { return cutOff_; }
  // Whether the last run was stopped, as opposed to finishing its pass or its work.
  bool wasStopped() const { return wasStopped_; }

 private:
  friend class Probe;
  static constexpr bool kInlinesRecorder = true;

  void Announce(const Entry& entry) override;
  void BeforeSleep() override;
  uint64_t SleptNs() override { return sleptNs_; }
  uint64_t SleptInPollNs() override { return sleptNs_; }
  bool IsCloseEmpty() override;
  void MarkNextTimers() override;
  void OnWatched() override;
  void Sleep();

  uv_loop_t loop_{};
  uv_loop_t* host_ = nullptr;
  std::optional<Probe> probe_;
  std::optional<Sinks> sinks_;
  Orders orders_;
  Handles handles_;
  Timers timers_{*this};
  Requests requests_;
  std::unique_ptr<Pump> pump_;
  std::list<std::function<void()>> owed_;

  Caller* caller_ = nullptr;  // set during a run
  uv_run_mode mode_ = UV_RUN_DEFAULT;
  bool onePass_ = false;
  bool cutOff_ = false;
  bool stopRequested_ = false;
  bool wasStopped_ = false;
  uint64_t sleptNs_ = 0;
};

}  // namespace uvscope
