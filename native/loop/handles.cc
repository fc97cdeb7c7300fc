#include "handles.h"

#include <cmath>
#include <new>
#include <utility>

#include "../probe/uv_internals.h"
#include "loop.h"

namespace uvscope {
namespace {

// How long a chain of timers, each started by the one before, may run inside one timers pass.
constexpr uint16_t kMaxChain = 100;

uint64_t WholeMs(double ms) {
  return ms >= 0x1p64 ? UINT64_MAX : ms > 0 ? static_cast<uint64_t>(std::ceil(ms)) : 0;
}

// The only phase from which libuv calls a handle of this kind.
constexpr Phase PhaseOf(HandleKind kind) {
  switch (kind) {
    case HandleKind::kTimer: return Phase::kTimers;
    case HandleKind::kIdle: return Phase::kIdle;
    case HandleKind::kPrepare: return Phase::kPrepare;
    case HandleKind::kAsync: return Phase::kPoll;
    default: return Phase::kCheck;
  }
}

}  // namespace

struct Handles::Handle {
  union {
    uv_handle_t base;
    uv_timer_t timer;
    uv_idle_t idle;
    uv_prepare_t prepare;
    uv_check_t check;
    uv_async_t async;
  };
  uint32_t id;
  HandleKind kind;
  bool postponed;
  uint16_t depth;       // the timer's place in a chain
  uint64_t firedVisit;  // the timers pass that it last fired in

  template <typename T>
  static Handle& Of(T* handle) {
    return *reinterpret_cast<Handle*>(handle);
  }
};

Handles::Handle* Handles::Find(uint32_t id) const {
  return id < table_.size() ? table_[id] : nullptr;
}

Handles::Handle* Handles::FindTimer(uint32_t id) const {
  Handle* handle = Find(id);
  return handle != nullptr && handle->kind == HandleKind::kTimer ? handle : nullptr;
}

int Handles::Open(uint32_t id, uint32_t kind) {
  if (Find(id) != nullptr || kind > static_cast<uint32_t>(HandleKind::kQueue)) return UV_EINVAL;
  static_assert(sizeof(Handle) <= Slab::kBytes);
  auto* handle = new (slab_.Allocate()) Handle();
  handle->id = id;
  handle->kind = static_cast<HandleKind>(kind);
  uv_loop_t* uv = loop_.uv();
  int status = 0;
  switch (handle->kind) {
    case HandleKind::kTimer: status = uv_timer_init(uv, &handle->timer); break;
    case HandleKind::kIdle: status = uv_idle_init(uv, &handle->idle); break;
    case HandleKind::kPrepare: status = uv_prepare_init(uv, &handle->prepare); break;
    case HandleKind::kCheck:
    case HandleKind::kQueue: status = uv_check_init(uv, &handle->check); break;
    case HandleKind::kAsync: status = uv_async_init(uv, &handle->async, OnEvent); break;
  }
  if (status != 0) {
    slab_.Free(handle);
    return status;
  }
  while (id >= table_.size()) table_.push_back(nullptr);
  table_[id] = handle;
  return 0;
}

void Handles::Close(uint32_t id, bool notify) {
  Handle* handle = Find(id);
  if (handle == nullptr) return;
  table_[id] = nullptr;
  if (!notify) handle->id = 0;
  uv_close(&handle->base, OnClose);
}

void Handles::CloseAll() {
  for (uint32_t id = 0; id < table_.size(); id++) Close(id, false);
}

void Handles::OnClose(uv_handle_t* closed) {
  Loop& loop = Loop::Of(closed->loop);
  const auto id = static_cast<int32_t>(Handle::Of(closed).id);
  loop.handles().slab_.Free(closed);
  if (id != 0) loop.DispatchOnce(Phase::kClose, [&loop, id] { loop.Call(~id); });
}

void Handles::Start(uint32_t id) {
  Handle* handle = Find(id);
  if (handle == nullptr) return;
  switch (handle->kind) {
    case HandleKind::kTimer: break;
    case HandleKind::kIdle: uv_idle_start(&handle->idle, OnEvent); break;
    case HandleKind::kPrepare: uv_prepare_start(&handle->prepare, OnEvent); break;
    case HandleKind::kCheck:
    case HandleKind::kQueue: uv_check_start(&handle->check, OnEvent); break;
    case HandleKind::kAsync: uv_async_send(&handle->async); break;
  }
}

void Handles::Stop(uint32_t id) {
  Handle* handle = Find(id);
  if (handle == nullptr) return;
  handle->postponed = false;
  switch (handle->kind) {
    case HandleKind::kTimer: uv_timer_stop(&handle->timer); break;
    case HandleKind::kIdle: uv_idle_stop(&handle->idle); break;
    case HandleKind::kPrepare: uv_prepare_stop(&handle->prepare); break;
    case HandleKind::kCheck:
    case HandleKind::kQueue: uv_check_stop(&handle->check); break;
    case HandleKind::kAsync: break;
  }
}

bool Handles::IsActive(uint32_t id) {
  Handle* handle = Find(id);
  return handle != nullptr && uv_is_active(&handle->base) != 0;
}

void Handles::SetRef(uint32_t id, bool ref) {
  if (Handle* handle = Find(id)) (ref ? uv_ref : uv_unref)(&handle->base);
}

template <typename T>
void Handles::OnEvent(T* handle) {
  Loop::Of(handle->loop).handles().Fire(Handle::Of(handle));
}

void Handles::Fire(Handle& handle) {
  const Phase phase = PhaseOf(handle.kind);
  // The send would be lost, so it is made again for the next run.
  if (handle.kind == HandleKind::kAsync && loop_.cutOff()) uv_async_send(&handle.async);
  const auto id = static_cast<int32_t>(handle.id);
  const napi_value first = loop_.Dispatch(phase, id);
  if (handle.kind != HandleKind::kQueue) return;
  for (napi_value more = first; more != nullptr && loop_.caller().IsTrue(more);) {
    more = loop_.Dispatch(phase, id);
  }
}

// Before 1.48 a timers pass ends only when no timer is due, so one that restarts itself at 0 ms
// traps every run mode and uv_stop. Such a timer is put off until the next pass, as
// later releases do. So is one whose callback cannot be called in this run.
void Handles::OnTimer(uv_timer_t* timer) {
  Loop& loop = Loop::Of(timer->loop);
  Handles& self = loop.handles();
  Handle& handle = Handle::Of(timer);
  loop.probe().Enter(Phase::kTimers);
  if (handle.firedVisit == loop.probe().visit() || handle.depth > kMaxChain || loop.cutOff()) {
    handle.postponed = true;
    self.postponed_.push_back(handle.id);
    internals::MoveTimerTo(timer, UINT64_MAX);  // still active, so the loop is still alive
    return;
  }
  handle.firedVisit = loop.probe().visit();
  self.firingDepth_ = std::exchange(handle.depth, 0) + 1;
  self.Fire(handle);
  self.firingDepth_ = 0;
}

void Handles::Resume() {
  for (const uint32_t id : std::exchange(postponed_, {})) {
    Handle* handle = FindTimer(id);
    if (handle == nullptr || !std::exchange(handle->postponed, false)) continue;
    handle->depth = 0;
    internals::MoveTimerTo(&handle->timer, uv_now(loop_.uv()));
  }
}

void Handles::StartTimer(uint32_t id, double timeoutMs, double repeatMs) {
  Handle* handle = FindTimer(id);
  if (handle == nullptr) return;
  loop_.RefreshClockBetweenRuns();
  handle->postponed = false;
  handle->depth = firingDepth_;
  uv_timer_start(&handle->timer, OnTimer, WholeMs(timeoutMs), WholeMs(repeatMs));
}

void Handles::TimerAgain(uint32_t id) {
  Handle* handle = FindTimer(id);
  if (handle == nullptr || uv_timer_get_repeat(&handle->timer) == 0) return;
  loop_.RefreshClockBetweenRuns();
  handle->postponed = false;
  uv_timer_again(&handle->timer);
}

void Handles::SetRepeat(uint32_t id, double repeatMs) {
  if (Handle* handle = FindTimer(id)) uv_timer_set_repeat(&handle->timer, WholeMs(repeatMs));
}

double Handles::DueInMs(uint32_t id) {
  Handle* handle = FindTimer(id);
  if (handle == nullptr || handle->postponed || !IsActive(id)) return 0;
  return static_cast<double>(uv_timer_get_due_in(&handle->timer));
}

}  // namespace uvscope
