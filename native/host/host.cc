#include "host.h"

#include <csignal>
#include <utility>

#include "../caller.h"
#include "../probe/uv_internals.h"

namespace uvscope {

Host::Host(uv_loop_t* loop, const Survey& survey, Napi::Function announce)
    : loop_(loop),
      survey_(survey),
      announce_(Napi::Persistent(announce)),
      probe_(loop, *this, survey.timersOpenPass),
      frames_(survey),
      sleep_(loop, probe_),
      idle_(this, uv_idle_init, loop),
      firstPrepare_(this, uv_prepare_init, loop),
      firstCheck_(this, uv_check_init, loop),
      lastTimer_(this, uv_timer_init, loop) {}

void Host::Attach(bool beforeLoop, bool markersOnly) {
  const void* here = __builtin_frame_address(0);
  attached_ = true;
  exact_ = !markersOnly && frames_.ReadableFrom(here);
  settled_ = knowsNodesRun_ = beforeLoop;
  markersInPlace_ = false;
  probe_.Start();
  uv_prepare_start(firstPrepare_.get(), CallOwner<Host, &Host::OnFirstPrepare>);
  uv_check_start(firstCheck_.get(), CallOwner<Host, &Host::OnFirstCheck>);
  probe_.Join(beforeLoop ? Phase::kMain : Phase::kUnknown, false);
  if (beforeLoop) return MarkNextTimers();
  if (!exact_) return;

  settled_ = frames_.Search(here);
  const RunFrame* frame = frames_.Innermost(here);
  knowsNodesRun_ = frame != nullptr;
  if (settled_) {
    const Survey::Site& site = *survey_.Find(frame->site());
    probe_.Join(site.phase, site.late && !site.early);
  }
  // With no run on the stack this is `beforeExit`, and the next run begins with timers.
  if (frame == nullptr || (settled_ && probe_.position().phase >= Phase::kCheck)) MarkNextTimers();
}

void Host::Detach() {
  attached_ = false;
  probe_.Stop();
  uv_idle_stop(idle_.get());
  uv_prepare_stop(firstPrepare_.get());
  uv_check_stop(firstCheck_.get());
  uv_timer_stop(lastTimer_.get());
}

void Host::RunEnded() {
  // A script may emit the event itself, from any phase.
  const Phase phase = probe_.position().phase;
  if (exact_ ? frames_.Innermost(__builtin_frame_address(0)) != nullptr
             : phase > Phase::kTimers && phase < Phase::kClose) {
    return;
  }
  settled_ = knowsNodesRun_ = true;
  probe_.Enter(Phase::kOutside);
  MarkNextTimers();
}

void Host::BeginProfile(Napi::Float64Array samples, double intervalNs, Napi::Function stop) {
  // V8's profiler would interrupt every sleep, and libuv would then count none of it.
  uv_loop_configure(loop_, UV_LOOP_BLOCK_SIGNAL, SIGPROF);
  sampler_.emplace(*this, samples, static_cast<uint64_t>(intervalNs), stop);
}

void Host::EndProfile() {
  sampler_.reset();
  probe_.Enter(Phase::kUnknown);
}

void Host::MoveMarkersFirst() {
  if (!attached_) return;
  internals::Reorder(firstPrepare_.get(), true);
  internals::Reorder(firstCheck_.get(), true);
}

void Host::MarkNextTimers() {
  probe_.MarkNextTimers();
  // Until this one fires, the loop is certainly in timers. Timers that fall due after the clock's
  // present reading run behind it.
  inTimers_ = !exact_;
  if (inTimers_) uv_timer_start(lastTimer_.get(), CallOwner<Host, &Host::OnLastTimer>, 0, 0);
}

// The stack reader is trusted only while it agrees with every marker.
void Host::Observe(Phase phase) {
  settled_ = true;
  if (!exact_) return;
  const Survey::Site* site = frames_.AtMarker(phase, __builtin_frame_address(0));
  exact_ = site != nullptr;
  probe_.set_timersAreLate(exact_ && phase == Phase::kTimers && !site->early);
}

void Host::BeforeTimers() {
  Observe(Phase::kTimers);
  internals::Reorder(firstPrepare_.get(), true);
  // An idle handle forbids `once` to sleep, so ours only ever joins another.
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
  Observe(Phase::kPrepare);
  // An idle handle that a timer started has just run, with no marker before it.
  if (internals::HasIdleHandles(loop_)) probe_.Enter(Phase::kIdle);
  if (attached_) probe_.Enter(Phase::kPrepare);
}

void Host::BeforeSleep() {
  if (!attached_) return;  // by a listener
  if (std::exchange(inTimers_, false)) uv_timer_stop(lastTimer_.get());
  if (!std::exchange(markersInPlace_, true)) probe_.MoveMarkersLast();
  internals::Reorder(firstCheck_.get(), true);
}

void Host::OnFirstCheck() {
  Observe(Phase::kCheck);
  probe_.Enter(Phase::kCheck);
}

void Host::AfterCheck() {
  if (attached_) MarkNextTimers();
}

void Host::Announce(const Entry& entry) {
  const Napi::HandleScope scope(announce_.Env());
  const bool outer = std::exchange(announcing_, true);
  Caller(announce_.Env(), announce_.Value(), drains_)(entry.position.Packed(),
                                                      static_cast<double>(entry.timeNs),
                                                      static_cast<double>(entry.sleptNs));
  announcing_ = outer;
}

// Markers cannot tell either pending round from the phase before it, nor, where timers open a pass,
// the close phase from the end of the run.
Phase Host::PhaseByMarkers() const {
  const Phase phase = probe_.position().phase;
  const bool unsure = phase == Phase::kPoll || (phase == Phase::kTimers && !inTimers_) ||
                      (phase == Phase::kClose && survey_.timersOpenPass);
  return unsure ? Phase::kUnknown : phase;
}

double Host::Where() {
  const Position marked = probe_.position();
  const auto in = [&](Phase phase) { return Position{phase, marked.iteration}.Packed(); };
  // A listener runs in the marker just before its phase, and is told the phase that it announces.
  if (announcing_) return marked.Packed();
  if (!settled_) return in(Phase::kUnknown);
  if (!exact_) return in(PhaseByMarkers());

  const void* here = __builtin_frame_address(0);
  if (!frames_.ReadableFrom(here)) return in(Phase::kUnknown);
  const RunFrame* frame = frames_.Innermost(here);
  const Survey::Site* site = frame == nullptr ? nullptr : survey_.Find(frame->site());
  if ((frame != nullptr && site == nullptr) || frames_.HasUnmarkedRun(here, frame, site)) {
    return in(Phase::kUnknown);
  }
  if (site != nullptr) return probe_.PositionIn(site->phase, site->late && !site->early).Packed();
  if (marked.phase == Phase::kMain) return marked.Packed();
  return in(knowsNodesRun_ ? Phase::kOutside : Phase::kUnknown);
}

}  // namespace uvscope
