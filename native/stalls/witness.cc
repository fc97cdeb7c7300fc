#include "witness.h"

#include <utility>

#include "../probe/clock.h"
#include "../probe/sink.h"
#include "sampler.h"

namespace uvscope {

Witness::Witness(Napi::Env env, bool wantsContexts)
    : env_(env),
      isolate_(Engine::Get().currentIsolate()),
      queue_(Microtasks::Get().QueueOf(isolate_)),
      contextSlot_(wantsContexts ? AsyncContexts::Get().SlotOf(isolate_) : nullptr),
      contexts_(env) {}

Witness::~Witness() { EndVisit(); }

void Witness::Look(uint64_t nowNs, bool held) {
  const bool inPromiseJob = Engine::Get().runsMicrotasks(isolate_);
  jobs_.Note({inPromiseJob, Microtasks::Get().Finished(queue_), drains_, callbacks_}, nowNs);
  if (!held) askedNs_ = nowNs;
  if (held) heldAtNs_.push_back(nowNs);
  if (contextSlot_ != nullptr) contextWord_ = ReadShared(contextSlot_);
}

void Witness::OnDrained(void*, void* self) { static_cast<Witness*>(self)->drains_++; }

void Witness::OnInterrupt(const ScriptStack& stack, uint64_t workFromNs, uint64_t nowNs) {
  const Engine& engine = Engine::Get();
  // JavaScript that is running gets to an interrupt within microseconds.
  constexpr uint64_t kPromptNs = 250000;
  const bool late = nowNs > askedNs_ + kPromptNs;
  // V8 would make this call after every callback, so it is asked to only for the rest of the visit.
  if (queue_ != nullptr && !std::exchange(countsDrains_, true)) {
    Microtasks::Get().afterDrains(isolate_, OnDrained, this);
  }
  // Ticks follow one another with no drain between them, but each has an async id of its own.
  if (!engine.runsMicrotasks(isolate_)) {
    const double asyncId = engine.executionAsyncId(isolate_);
    if (std::exchange(asyncId_, asyncId).value_or(asyncId) != asyncId) callbacks_++;
  }
  places_.Note(stack, nowNs, late);
  // After a native call the interrupt may land in the next job, and in another request's context.
  if (!late || (contextSlot_ != nullptr && *contextSlot_ == contextWord_)) {
    NoteContext(workFromNs, nowNs);
  } else {
    contextNotedNs_ = nowNs;
  }
  AskForSample(late ? Sampled::kLate : Sampled::kPromptly);
}

// A stall that is all one collection would have no stack, since V8 samples none meanwhile.
void Witness::OnCollection(uint64_t nowNs, bool full) {
  if (full) AskForSample(Sampled::kBeforeCollection);
  if (!pausedNs_) pausedNs_ = nowNs;
}

void Witness::OnCollected(uint64_t workFromNs, uint64_t nowNs) {
  // This is the one chance to see the context while a native call is still running.
  if (!heldAtNs_.empty() && heldAtNs_.back() >= workFromNs) NoteContext(workFromNs, nowNs);
  // A stall of hours has more than this, and the oldest two are then made one.
  constexpr size_t kMostPauses = 10000;
  if (pausedNs_) pauses_.emplace_back(*std::exchange(pausedNs_, std::nullopt), nowNs);
  if (pauses_.size() <= kMostPauses) return;
  pauses_[1].first -= pauses_[0].second - pauses_[0].first;
  pauses_.pop_front();
}

bool Witness::WasPaused(uint64_t timeNs) const {
  const auto pause = std::partition_point(pauses_.begin(), pauses_.end(),
                                          [&](const auto& each) { return each.second < timeNs; });
  return pause != pauses_.end() && pause->first <= timeNs;
}

void Witness::AskForSample(Sampled how) {
  const uint64_t fromNs = NowNs();
  CpuProfiling::Get().SampleNow(isolate_);
  asked_.push_back({fromNs, NowNs(), how});
}

void Witness::NoteContext(uint64_t workFromNs, uint64_t nowNs) {
  if (contextSlot_ == nullptr) return;
  const Napi::HandleScope scope(env_);
  const uint64_t fromNs = std::max(workFromNs, std::exchange(contextNotedNs_, nowNs));
  contexts_.Note(AsyncContexts::Get().current(isolate_), fromNs, nowNs);
}

void Witness::EndVisit() {
  asyncId_.reset();
  if (std::exchange(countsDrains_, false))
    Microtasks::Get().stopAfterDrains(isolate_, OnDrained, this);
}

void Witness::DropUntil(uint64_t timeNs) {
  jobs_.DropUntil(timeNs);
  places_.DropUntil(timeNs);
  contexts_.DropUntil(timeNs);
  while (!asked_.empty() && asked_.front().toNs <= timeNs) asked_.pop_front();
  while (!pauses_.empty() && pauses_.front().second <= timeNs) pauses_.pop_front();
  while (!heldAtNs_.empty() && heldAtNs_.front() <= timeNs) heldAtNs_.pop_front();
}

Witness::Sampled Witness::HowSampled(uint64_t timeNs) const {
  const auto asked = std::partition_point(asked_.begin(), asked_.end(), [&](const Asked& each) {
    return each.toNs + Sampler::kRoundingNs < timeNs;
  });
  if (asked == asked_.end() || timeNs + Sampler::kRoundingNs < asked->fromNs) {
    return Sampled::kByTimer;
  }
  return asked->how;
}

void Witness::Write(uint64_t fromNs, uint64_t toNs, Json& json) {
  json.AddObject("jobs", [&] {
    jobs_.Write(fromNs, toNs, json);
    const auto isWithin = [&](uint64_t timeNs) { return fromNs <= timeNs && timeNs <= toNs; };
    json.Add("inNativeCalls", std::count_if(heldAtNs_.begin(), heldAtNs_.end(), isWithin));
    json.Add("countsPromiseJobs", Microtasks::Get().Counts(queue_));
  });
  uint64_t pausedNs = 0;
  for (const auto& [from, to] : pauses_)
    pausedNs += Since(std::max(from, fromNs), std::min(to, toNs));
  json.Add("pausedNs", pausedNs);
  places_.Write(fromNs, toNs, json);
}

}  // namespace uvscope
