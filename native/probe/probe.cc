#include "probe.h"

#include <utility>

#include "uv_internals.h"

namespace uvscope {

Probe::Probe(uv_loop_t* loop, Owner& owner, bool timersOpenPass)
    : owner_(owner),
      timersOpenPass_(timersOpenPass),
      timers_(this, uv_timer_init, loop),
      lastPrepare_(this, uv_prepare_init, loop),
      lastCheck_(this, uv_check_init, loop) {}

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
  marksNextTimers_ = true;
  internals::StartTimerAt(timers_.get(), CallOwner<Probe, &Probe::OnTimers>, 0);
}

void Probe::OnTimers() {
  marksNextTimers_ = false;
  owner_.BeforeTimers();
  Enter(Phase::kTimers);
}

void Probe::AddSink(Sink& sink) {
  sink.indexInProbe_ = sinks_.size();
  sinks_.push_back(&sink);
  UpdateWatched();
}

void Probe::RemoveSink(Sink& sink) {
  sinks_.back()->indexInProbe_ = sink.indexInProbe_;
  sinks_[sink.indexInProbe_] = sinks_.back();
  sinks_.pop_back();
  UpdateWatched();
}

void Probe::Listen(uint32_t mask) {
  mask_ = mask;
  UpdateWatched();
}

void Probe::UpdateWatched() {
  emptyPhases_ = 0;
  loneRecorder_ = sinks_.size() == 1 ? sinks_[0]->AsRecorder() : nullptr;
  if (!watched_) lastEntry_ = Now();
  const bool wasWatched = std::exchange(watched_, mask_ != 0 || !sinks_.empty());
  if (watched_ && !wasWatched) owner_.OnWatched();
}

}  // namespace uvscope
