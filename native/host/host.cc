#include "host.h"

#include <utility>

#include "../caller.h"
#include "../probe/uv_internals.h"

namespace uvscope {

static thread_local std::weak_ptr<Host> shared;

bool Host::IsThisThreadWatched() { return !shared.expired(); }

std::shared_ptr<Host> Host::OfThisThread(uv_loop_t* loop, const Survey& survey) {
  std::shared_ptr<Host> host = shared.lock();
  if (!host) shared = host = std::make_shared<Host>(loop, survey);
  return host;
}

Host::Host(uv_loop_t* loop, const Survey& survey)
    : loop_(loop),
      survey_(survey),
      probe_(loop, *this, survey.timersOpenPass),
      runs_(survey),
      sleep_(loop, probe_),
      empty_(loop),
      idle_(this, uv_idle_init, loop),
      firstPrepare_(this, uv_prepare_init, loop),
      firstCheck_(this, uv_check_init, loop),
      lastTimer_(this, uv_timer_init, loop) {}

void Host::Attach(bool beforeLoop, bool markersOnly) {
  if (attachments_++ > 0) return;
  const void* here = __builtin_frame_address(0);
  state_ = beforeLoop ? State::kSettled : State::kUnsettled;
  runs_.Restart(!markersOnly && runs_.ReadableFrom(here), beforeLoop);
  probe_.Start<Host>();
  probe_.MarkCloses<Host>();
  probe_.MoveMarkersLast();
  uv_prepare_start(firstPrepare_.get(), CallOwner<Host, &Host::OnFirstPrepare>);
  uv_check_start(firstCheck_.get(), CallOwner<Host, &Host::OnFirstCheck>);
  probe_.Join(beforeLoop ? Phase::kMain : Phase::kUnknown, false);
  if (beforeLoop) return MarkNextTimers();
  if (!IsExact()) return;

  const bool found = runs_.Search(here);
  const RunFrame* frame = runs_.Innermost(here);
  if (found) {
    state_ = State::kSettled;
    const Survey::Site& site = *survey_.Find(frame->Site(here));
    probe_.Join(site.phase, site.late && !site.early);
  }
  // With no run on the stack this is `beforeExit`, and the next run begins with timers.
  if (frame == nullptr || (found && probe_.position().phase >= Phase::kCheck)) MarkNextTimers();
}

void Host::Detach() {
  if (--attachments_ > 0) return;
  state_ = State::kDetached;
  probe_.Stop();
  uv_idle_stop(idle_.get());
  uv_prepare_stop(firstPrepare_.get());
  uv_check_stop(firstCheck_.get());
  uv_timer_stop(lastTimer_.get());
}

uint64_t Host::Listen(uint64_t id, Listener listener) {
  if (id == 0) id = ++lastListenerId_;
  listeners_.insert_or_assign(id, std::move(listener));
  UpdateMask();
  return id;
}

void Host::StopListening(uint64_t id) {
  listeners_.erase(id);
  UpdateMask();
}

void Host::UpdateMask() {
  uint32_t mask = 0;
  for (const auto& entry : listeners_) mask |= entry.second.mask;
  probe_.Listen(mask);
}

void Host::RunEnded() {
  // An emitter still calls a listener that an earlier listener of the same event has removed.
  if (!IsAttached()) return;
  // A script may emit the event itself, from any phase.
  const Phase phase = probe_.position().phase;
  const void* here = __builtin_frame_address(0);
  if (IsExact() && runs_.ReadableFrom(here) ? runs_.Innermost(here) != nullptr
                                            : phase > Phase::kTimers && phase < Phase::kClose) {
    return;
  }
  state_ = State::kSettled;
  runs_.NoteOutsideLoop();
  probe_.ExpectEmpty(0);
  probe_.Enter(Phase::kOutside);
  MarkNextTimers();
}

void Host::MoveMarkersFirst() {
  if (!IsAttached()) return;
  internals::Reorder(firstPrepare_.get(), true);
  internals::Reorder(firstCheck_.get(), true);
}

void Host::MarkNextTimers() {
  if (!IsAttached()) return;  // a listener may have detached since the marker was called
  probe_.MarkNextTimers();
  // With no stack to read, `lastTimer_` shows how long the next timers pass lasts at least. It runs
  // after every timer that is due now, so until it has run, libuv is certainly running timers.
  beforeLastTimer_ = !IsExact();
  if (beforeLastTimer_) uv_timer_start(lastTimer_.get(), CallOwner<Host, &Host::OnLastTimer>, 0, 0);
}

inline void Host::Observe(Phase phase) {
  state_ = State::kSettled;
  if (!IsExact()) return;
  const Survey::Site* site = runs_.AtMarker(phase, __builtin_frame_address(0));
  probe_.set_timersAreLate(site != nullptr && phase == Phase::kTimers && !site->early);
}

void Host::BeforeTimers() {
  Observe(Phase::kTimers);
  internals::Reorder(firstPrepare_.get(), true);
  // An active idle handle keeps poll from sleeping. So the idle marker is started only when some
  // other idle handle has that effect already.
  if (probe_.watched() && internals::HasIdleHandles(loop_)) {
    uv_idle_start(idle_.get(), CallOwner<Host, &Host::OnIdle>);
  }
}

void Host::OnIdle() {
  uv_idle_stop(idle_.get());
  Observe(Phase::kIdle);
  probe_.Enter(Phase::kIdle);
}

void Host::OnFirstPrepare() {
  if (empty_.AllWere() && probe_.emptyPhases() != 0) {
    probe_.ExpectEmpty(Bit(Phase::kTimers) | Bit(Phase::kIdle) | Bit(Phase::kPrepare));
  } else {
    Observe(Phase::kPrepare);
  }
  // An idle handle that a timer started has just run, with no marker before it.
  if (internals::HasIdleHandles(loop_)) probe_.Enter(Phase::kIdle);
  if (IsAttached()) probe_.Enter(Phase::kPrepare);
}

void Host::BeforeSleep() {
  if (!IsAttached()) return;  // a listener has detached
  if (std::exchange(beforeLastTimer_, false)) uv_timer_stop(lastTimer_.get());
  maySleep_ = !internals::HasIdleHandles(loop_);
  probe_.ExpectEmpty(0);
  probe_.MoveMarkersLast();
  internals::Reorder(firstCheck_.get(), true);
}

void Host::OnFirstCheck() {
  Observe(Phase::kCheck);
  probe_.Enter<Host>(Phase::kCheck);
  maySleep_ = true;
}

bool Host::IsCloseEmpty() {
  if (!IsAttached()) return false;                // a listener has detached
  internals::Reorder(firstPrepare_.get(), true);  // there may be no timers marker to do that
  // After a nested run's last phase, the code that nested it goes on.
  return runs_.IsOnlyNodesRun() && empty_.AllButTimers(firstPrepare_.get(), probe_.lastPrepare());
}

// A listener may add or remove any other, so each is looked up afresh. New ones wait for the next
// entry.
void Host::Announce(const Entry& entry) {
  const auto [position, timeNs, sleptNs] = entry;
  const uint64_t newestId = lastListenerId_;
  announcements_++;
  for (uint64_t id = 0;;) {
    const auto next = listeners_.upper_bound(id);
    if (next == listeners_.end() || (id = next->first) > newestId) break;
    const Listener& listener = next->second;
    if ((listener.mask >> Index(position.phase) & 1) == 0) continue;
    const Napi::HandleScope scope(listener.announce.Env());
    Caller(listener.announce.Env(), listener.announce.Value(), listener.drains)(
        position.Packed(), ToCell(timeNs), ToCell(sleptNs));
  }
  announcements_--;
}

// Markers cannot tell either pending round from the phase before it, nor, where timers open a pass,
// the close phase from the end of the run.
Phase Host::PhaseByMarkers() const {
  const Phase phase = probe_.position().phase;
  const bool unsure = phase == Phase::kPoll || (phase == Phase::kTimers && !beforeLastTimer_) ||
                      (phase == Phase::kClose && survey_.timersOpenPass);
  return unsure ? Phase::kUnknown : phase;
}

double Host::Where() {
  const Position marked = probe_.position();
  const auto in = [&](Phase phase) { return Position{phase, marked.iteration}.Packed(); };
  nestedRuns_ = 0;
  // A listener runs in the marker just before its phase, and is told the phase that it announces.
  if (announcements_ > 0) return marked.Packed();
  if (state_ != State::kSettled) return in(Phase::kUnknown);
  if (!IsExact()) return in(PhaseByMarkers());

  const void* here = __builtin_frame_address(0);
  if (!runs_.ReadableFrom(here)) return in(Phase::kUnknown);
  const RunFrame* frame = runs_.Innermost(here);
  const Survey::Site* site = frame == nullptr ? nullptr : survey_.Find(frame->Site(here));
  if (frame != nullptr && site == nullptr) return in(Phase::kUnknown);
  const bool unmarked = runs_.HasUnmarkedRun(here, frame, site);
  nestedRuns_ = runs_.NestedRuns(here) + unmarked;
  if (unmarked) return in(Phase::kUnknown);
  if (site != nullptr) return probe_.PositionIn(site->phase, site->late && !site->early).Packed();
  if (marked.phase == Phase::kMain) return marked.Packed();
  return in(runs_.knowsNodesRun() ? Phase::kOutside : Phase::kUnknown);
}

double Host::WhereForStall() {
  const double position = Where();
  const uint64_t iteration = probe_.position().iteration;
  const bool outside = position == Position{Phase::kOutside, iteration}.Packed();
  return outside && runs_.beforeNodesRun() ? Position{Phase::kMain, iteration}.Packed() : position;
}

}  // namespace uvscope
