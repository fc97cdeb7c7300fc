#include "probe.h"

#include <algorithm>

#include "uv_internals.h"

namespace uvscope {

Probe::Probe(uv_loop_t* loop, Owner& owner, bool timersOpenPass)
    : owner_(owner),
      timersOpenPass_(timersOpenPass),
      timers_(this, uv_timer_init, loop),
      lastPrepare_(this, uv_prepare_init, loop),
      lastCheck_(this, uv_check_init, loop) {}

void Probe::Start() {
  uv_prepare_start(lastPrepare_.get(), CallOwner<Probe, &Probe::OnLastPrepare>);
  uv_check_start(lastCheck_.get(), CallOwner<Probe, &Probe::OnLastCheck>);
  MoveMarkersLast();
}

void Probe::Stop() {
  UnmarkNextTimers();
  uv_prepare_stop(lastPrepare_.get());
  uv_check_stop(lastCheck_.get());
}

void Probe::MoveMarkersLast() {
  internals::Reorder(lastPrepare_.get(), false);
  internals::Reorder(lastCheck_.get(), false);
}

void Probe::MarkNextTimers() {
  internals::StartTimerAt(timers_.get(), CallOwner<Probe, &Probe::OnTimers>, 0);
}

void Probe::OnTimers() {
  owner_.BeforeTimers();
  Enter(Phase::kTimers);
}

void Probe::OnLastPrepare() {
  Enter(Phase::kPrepare);
  Enter(Phase::kPoll);
  UnmarkNextTimers();
  owner_.BeforeSleep();
}

void Probe::OnLastCheck() {
  Enter(Phase::kCheck);
  owner_.AfterCheck();
  Enter(Phase::kClose);
}

void Probe::Publish(Phase previous, Position position) {
  const uint64_t timeNs = clock_.NowNs();
  const uint64_t sleptNs = previous == Phase::kPoll ? owner_.SleptNs() : lastEntry_.sleptNs;
  lastEntry_ = {position, timeNs, sleptNs};
  for (const auto& sink : sinks_) sink.second->OnEntry(position, timeNs, sleptNs);
  if ((mask_ >> Index(position.phase) & 1) != 0) owner_.Announce(lastEntry_);
}

uint32_t Probe::AddSink(uint32_t kind, Napi::Float64Array cells) {
  auto sink = Sink::Make(kind, cells, {position_, clock_.NowNs(), owner_.SleptNs()});
  if (!sink) return 0;
  sinks_.emplace_back(++lastSinkId_, std::move(sink));
  UpdateWatched();
  return lastSinkId_;
}

void Probe::RemoveSink(uint32_t id) {
  const auto matches = [id](const auto& sink) { return sink.first == id; };
  sinks_.erase(std::remove_if(sinks_.begin(), sinks_.end(), matches), sinks_.end());
  UpdateWatched();
}

void Probe::Listen(uint32_t mask) {
  mask_ = mask;
  UpdateWatched();
}

void Probe::UpdateWatched() {
  if (!watched_) lastEntry_ = {position_, clock_.NowNs(), owner_.SleptNs()};
  watched_ = mask_ != 0 || !sinks_.empty();
  // An unwatched private loop did not mark its next timers pass after check.
  if (watched_ && position_.phase == Phase::kClose) MarkNextTimers();
}

}  // namespace uvscope
