#include "pump.h"

#include <utility>

#include "loop.h"

namespace uvscope {

Pump::Pump(Loop& loop, uv_loop_t* host, Napi::Function dispatcher)
    : loop_(loop),
      dispatcher_(Napi::Persistent(dispatcher)),
      backend_(this, uv_poll_init, host, uv_backend_fd(loop.uv())),
      wakeUp_(this, uv_timer_init, host),
      prepare_(this, uv_prepare_init, host),
      check_(this, uv_check_init, host) {
  if (status() != 0) return;
  uv_poll_start(backend_.get(), UV_READABLE, [](uv_poll_t* handle, int, int) {
    static_cast<Pump*>(handle->data)->readable_ = true;
  });
  uv_prepare_start(prepare_.get(), CallOwner<Pump, &Pump::Arm>);
  uv_check_start(check_.get(), CallOwner<Pump, &Pump::Step>);
}

int Pump::TimeoutMs() {
  if (first_) return 0;
  uv_update_time(loop_.uv());
  return uv_backend_timeout(loop_.uv());
}

// The timer only ends the host's sleep. Stepping from it would trap a timers pass before 1.48.
void Pump::Arm() {
  const int timeoutMs = TimeoutMs();
  if (timeoutMs < 0) {
    uv_timer_stop(wakeUp_.get());
  } else {
    uv_timer_start(
        wakeUp_.get(), [](uv_timer_t*) {}, timeoutMs, 0);
  }
}

void Pump::Step() {
  // The loop is already running if one of its callbacks has nested a run of the host.
  if (loop_.running() || (!std::exchange(readable_, false) && TimeoutMs() != 0)) return;
  const Napi::HandleScope scope(dispatcher_.Env());
  Caller caller(dispatcher_.Env(), dispatcher_.Value(), true);
  // One pass of `default` includes the timers that libuv 1.45+ runs before its first pass.
  const bool first = std::exchange(first_, false);
  const bool alive = loop_.Run(first ? UV_RUN_DEFAULT : UV_RUN_NOWAIT, caller, first);
  if (alive && !loop_.wasStopped()) return;
  loop_.orders().SetSubject(Dispatch::kRunEnded);
  loop_.EndAsync();  // destroys this
  caller();
}

}  // namespace uvscope
