#include "timer.h"

#include <utility>

#include "../../exports.h"
#include "../../probe/uv_internals.h"

namespace uvscope {
namespace {

// How long a chain of timers, each started by the one before, may run inside one timers pass.
constexpr uint16_t kMaxChain = 100;

// Rounds up.
uint64_t WholeMs(double ms) {
  if (!(ms > 0)) return 0;
  if (ms >= 0x1p64) return UINT64_MAX;
  const auto whole = static_cast<uint64_t>(ms);
  return whole + (static_cast<double>(whole) < ms);
}

}  // namespace

struct Timers::Timer final : HandleOf<Timer, uv_timer_t> {
  static constexpr uv_handle_type kType = UV_TIMER;

  bool IsActive() { return uv_is_active(base()) != 0; }

  uint64_t firedVisit = 0;  // the timers pass that it last fired in
  uint16_t depth = 0;       // its place in a chain
  bool postponed = false;
  bool shared = false;  // from Share() until it is stopped
};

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
  if (uv_timer_get_repeat(uv) != 0) self.otherStarts_++;  // libuv has just started it again
  loop.probe().Enter(Phase::kTimers);
  if (timer.firedVisit == loop.probe().visit() || timer.depth > kMaxChain || loop.cutOff()) {
    return self.Postpone(timer);
  }
  timer.firedVisit = loop.probe().visit();
  self.firingDepth_ = std::exchange(timer.depth, 0) + 1;
  if (timer.shared) {
    self.FireShared(timer);
  } else {
    loop.Dispatch(Phase::kTimers, timer);
  }
  self.firingDepth_ = 0;
}

// Any JavaScript, even a tick, may cancel the timeouts that are left and give the timer to others.
void Timers::FireShared(Timer& timer) {
  const auto isFiring = [&] { return timer.id != 0 && timer.shared && !timer.IsActive(); };
  std::optional<bool> more = true;
  while (more == true && isFiring()) more = loop_.DispatchOneOfMany(Phase::kTimers, timer);
  if (!more.has_value() && isFiring()) Postpone(timer);
}

void Timers::Postpone(Timer& timer) {
  timer.postponed = true;
  postponed_.push_back(timer.id);
  internals::MoveTimerTo(&timer.uv, UINT64_MAX);  // still active, so the loop is still alive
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
  otherStarts_++;
  Arm(*timer, WholeMs(timeoutMs), WholeMs(repeatMs));
}

void Timers::Arm(Timer& timer, uint64_t timeoutMs, uint64_t repeatMs) {
  timer.postponed = false;
  timer.depth = firingDepth_;
  uv_timer_start(&timer.uv, OnTimer, timeoutMs, repeatMs);
}

uint32_t Timers::Share(uint32_t spare, double timeoutMs) {
  constexpr size_t kDeadlines = 1024;
  if (shared_.empty()) shared_.resize(kDeadlines);
  uv_update_time(loop_.uv());
  const uint64_t deadlineMs = internals::NowMs(loop_.uv()) + WholeMs(timeoutMs);
  Shared& latest = shared_[deadlineMs % kDeadlines];
  Timer* timer = loop_.handles().Find<Timer>(latest.id);
  if (timer != nullptr && timer->shared && !timer->postponed && timer->IsActive() &&
      latest.otherStarts == otherStarts_ && internals::DeadlineMs(&timer->uv) == deadlineMs) {
    return latest.id;
  }
  if ((timer = loop_.handles().Find<Timer>(spare)) == nullptr) return spare;
  timer->shared = true;
  Arm(*timer, WholeMs(timeoutMs), 0);
  latest = {spare, otherStarts_};
  return spare;
}

void Timers::Stop(uint32_t id) {
  Timer* timer = loop_.handles().Find<Timer>(id);
  if (timer == nullptr) return;
  timer->postponed = timer->shared = false;
  uv_timer_stop(&timer->uv);
}

void Timers::Again(uint32_t id) {
  Timer* timer = loop_.handles().Find<Timer>(id);
  if (timer == nullptr || uv_timer_get_repeat(&timer->uv) == 0) return;
  RefreshClockBetweenRuns();
  otherStarts_++;
  timer->postponed = false;
  uv_timer_again(&timer->uv);
}

void Timers::SetRepeat(uint32_t id, double repeatMs) {
  if (Timer* timer = loop_.handles().Find<Timer>(id))
    uv_timer_set_repeat(&timer->uv, WholeMs(repeatMs));
}

double Timers::DueInMs(uint32_t id) {
  Timer* timer = loop_.handles().Find<Timer>(id);
  if (timer == nullptr || timer->postponed || !timer->IsActive()) return 0;
  return static_cast<double>(uv_timer_get_due_in(&timer->uv));
}

namespace {

struct OnTimers : OnLoop {
  using OnLoop::OnLoop;
  operator Timers&() const { return loop->timers(); }
};

// The commoner verbs are queued as orders.
const Exports::Part kExports([](Exports& exports) {
  exports.Add<OnTimers, &Timers::Share>("timerShare");
  exports.Add<OnTimers, &Timers::Again>("timerAgain");
  exports.Add<OnTimers, &Timers::SetRepeat>("timerSetRepeat");
  exports.Add<OnTimers, &Timers::DueInMs>("timerDueInMs");
});

}  // namespace
}  // namespace uvscope
