#include "timer.h"

#include <utility>

#include "../../exports.h"
#include "../../probe/uv_internals.h"

namespace uvscope {
namespace {

// How long a chain of timers, each started by the one before, may run inside one timers pass.
constexpr uint16_t kMaxChain = 100;

struct Timer final : HandleOf<Timer, uv_timer_t> {
  static constexpr uv_handle_type kType = UV_TIMER;

  uint64_t firedVisit = 0;  // the timers pass that it last fired in
  uint16_t depth = 0;       // its place in a chain
  bool postponed = false;
};

// Rounds up.
uint64_t WholeMs(double ms) {
  if (!(ms > 0)) return 0;
  if (ms >= 0x1p64) return UINT64_MAX;
  const auto whole = static_cast<uint64_t>(ms);
  return whole + (static_cast<double>(whole) < ms);
}

}  // namespace

void Timers::Init(uint32_t id) {
  loop_.handles().Open<Timer>(id,
                              [&](Timer& timer) { return uv_timer_init(loop_.uv(), &timer.uv); });
}

// Before 1.48 a timers pass ends only when no timer is due, so one that restarts itself at 0 ms
// traps every run mode and uv_stop. Such a timer is put off until the next pass, as
// later releases do. So is one whose callback cannot be called in this run.
void Timers::OnTimer(uv_timer_t* uv) {
  Loop& loop = Loop::Of(uv->loop);
  Timers& self = loop.timers();
  Timer& timer = Timer::Of(uv);
  loop.probe().Enter(Phase::kTimers);
  if (timer.firedVisit == loop.probe().visit() || timer.depth > kMaxChain || loop.cutOff()) {
    timer.postponed = true;
    self.postponed_.push_back(timer.id);
    internals::MoveTimerTo(uv, UINT64_MAX);  // still active, so the loop is still alive
    return;
  }
  timer.firedVisit = loop.probe().visit();
  self.firingDepth_ = std::exchange(timer.depth, 0) + 1;
  loop.Dispatch(Phase::kTimers, timer);
  self.firingDepth_ = 0;
}

void Timers::Resume() {
  for (const uint32_t id : std::exchange(postponed_, {})) {
    Timer* timer = loop_.handles().Find<Timer>(id);
    if (timer == nullptr || !std::exchange(timer->postponed, false)) continue;
    timer->depth = 0;
    internals::MoveTimerTo(&timer->uv, uv_now(loop_.uv()));
  }
}

// A stale clock would make the timer fire early. Timers that are started in one burst share a
// reading, as they do inside a callback, so their order depends on their timeouts alone.
void Timers::RefreshClockBetweenRuns() {
  if (loop_.running()) return;
  constexpr uint64_t kBurstGapNs = 1000000;
  const uint64_t nowNs = loop_.probe().NowNs();
  if (lastStartNs_ == 0 || nowNs - lastStartNs_ >= kBurstGapNs) uv_update_time(loop_.uv());
  lastStartNs_ = nowNs;
}

void Timers::Start(uint32_t id, double timeoutMs, double repeatMs) {
  Timer* timer = loop_.handles().Find<Timer>(id);
  if (timer == nullptr) return;
  RefreshClockBetweenRuns();
  timer->postponed = false;
  timer->depth = firingDepth_;
  uv_timer_start(&timer->uv, OnTimer, WholeMs(timeoutMs), WholeMs(repeatMs));
}

void Timers::StartFromNow(uint32_t id, double timeoutMs) {
  uv_update_time(loop_.uv());
  Start(id, timeoutMs, 0);
}

void Timers::Stop(uint32_t id) {
  Timer* timer = loop_.handles().Find<Timer>(id);
  if (timer == nullptr) return;
  timer->postponed = false;
  uv_timer_stop(&timer->uv);
}

void Timers::Again(uint32_t id) {
  Timer* timer = loop_.handles().Find<Timer>(id);
  if (timer == nullptr || uv_timer_get_repeat(&timer->uv) == 0) return;
  RefreshClockBetweenRuns();
  timer->postponed = false;
  uv_timer_again(&timer->uv);
}

void Timers::SetRepeat(uint32_t id, double repeatMs) {
  if (Timer* timer = loop_.handles().Find<Timer>(id))
    uv_timer_set_repeat(&timer->uv, WholeMs(repeatMs));
}

double Timers::DueInMs(uint32_t id) {
  Timer* timer = loop_.handles().Find<Timer>(id);
  if (timer == nullptr || timer->postponed || uv_is_active(timer->base()) == 0) return 0;
  return static_cast<double>(uv_timer_get_due_in(&timer->uv));
}

namespace {

struct OnTimers : OnLoop {
  using OnLoop::OnLoop;
  operator Timers&() const { return loop->timers(); }
};

// The commoner verbs are queued as orders.
const Exports::Part kExports([](Exports& exports) {
  exports.Add<OnTimers, &Timers::Again>("timerAgain");
  exports.Add<OnTimers, &Timers::SetRepeat>("timerSetRepeat");
  exports.Add<OnTimers, &Timers::DueInMs>("timerDueInMs");
});

}  // namespace
}  // namespace uvscope
