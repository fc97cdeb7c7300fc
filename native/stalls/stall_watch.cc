#include "stall_watch.h"

#include <cmath>
#include <set>

#include "../caller.h"
#include "../child/descriptors.h"

namespace uvscope {
namespace {

constexpr double kMs = 1e6;
// The sampler's parts are kept this short so that ending one is quick.
constexpr uint64_t kPartNs = 1000 * kMs;

thread_local std::set<StallWatch*> watchesOfThread;
thread_local unsigned ownWorkDepth = 0;

}  // namespace

StallWatch::StallWatch(Host& host, const Options& options, Napi::Function onFound)
    : host_(host),
      options_(options),
      intervalNs_(static_cast<uint64_t>(std::clamp(options.thresholdNs / 10, 0.2 * kMs, 10 * kMs))),
      longNs_(static_cast<uint64_t>(
          std::min({options.thresholdNs / 4, options.stuckNs, 1.0 * Watchdog::kLongestWaitNs}))),
      onFound_(Napi::Persistent(onFound)),
      startup_(host.uv(), host.probe().Now()),
      alarm_(options.stuckNs, options.threadId),
      watchdog_(host.sleep()) {
  BeginOwnWork();
  const bool finds = std::isfinite(options.thresholdNs);
  if (finds && Sampler::Available()) {
    sampler_.emplace(onFound.Env(), host.uv(), intervalNs_, options.forAgent);
    witness_.emplace(onFound.Env(), options.contexts);
    StackSampling::Get().beforeCollections(Engine::Get().currentIsolate(), OnCollection, this,
                                           StackSampling::kEveryCollection);
    StackSampling::Get().afterCollections(Engine::Get().currentIsolate(), OnCollected, this,
                                          StackSampling::kEveryCollection);
  }
  stretches_.emplace(witness_ ? &*witness_ : nullptr, intervalNs_, options.threadId != 0);
  const Entry now = host_.probe().Now();
  SetOpen(now);
  if (finds && options.forAgent) spin_.emplace(now, options.thresholdNs);
  ownWorkFromNs_ = now.timeNs;
  nextPartNs_ = now.timeNs + kPartNs;
  watching_ = false;
  watchesOfThread.insert(this);
  host_.probe().AddSink(*this);
  watchdog_.Start([this] { return Look(); });
  EndOwnWork();
}

StallWatch::~StallWatch() {
  watchdog_.Stop();
  watchesOfThread.erase(this);
  host_.probe().RemoveSink(*this);
  host_.StopListening(listener_);
  if (!witness_) return;
  StackSampling::Get().stopBeforeCollections(Engine::Get().currentIsolate(), OnCollection, this);
  StackSampling::Get().stopAfterCollections(Engine::Get().currentIsolate(), OnCollected, this);
}

// The time is written first and read last. Another thread that gets parts of two entries then has
// the later one's time, and sees a visit that has hardly begun.
void StallWatch::SetOpen(const Entry& entry) {
  openNs_.store(entry.timeNs, std::memory_order_relaxed);
  openSleptNs_.store(entry.sleptNs, std::memory_order_release);
  openIteration_.store(entry.position.iteration, std::memory_order_release);
  openPhase_.store(entry.position.phase, std::memory_order_release);
}

Entry StallWatch::Open() const {
  const Position position{openPhase_, openIteration_};
  const uint64_t sleptNs = openSleptNs_;
  return {position, openNs_, sleptNs};
}

Entry StallWatch::Now() {
  watchdog_.CatchUp();
  return {Open().position, NowNs(), host_.sleep().SleptNs() + watchdog_.unmeteredNs()};
}

// In start-up shorter work is notable too, so that an agent can leave all loading out of its
// figures.
Stretches::Visit StallWatch::VisitUntil(const Entry& now) {
  const Entry entry = Open();
  const bool starting = startup_.Covers(Span(entry, now));
  return {entry, now, options_.thresholdNs / (starting && options_.forAgent ? 4 : 1), starting};
}

void StallWatch::OnEntry(Position position, uint64_t timeNs, uint64_t sleptNs) {
  const Entry open = Open();
  if (Since(open.timeNs, timeNs) >= Watchdog::kLongestWaitNs) watchdog_.CatchUp();
  const Entry entry{position, timeNs, sleptNs + watchdog_.unmeteredNs()};
  const Span span(open, entry);
  std::optional<Stretches::Move> move;
  const bool spinIsDue = spin_ && spin_->OnEntry(entry);
  const bool slow = span.workNs >= longNs_ || timeNs >= nextPartNs_ || spinIsDue;
  const bool found = slow && EndLongVisit(entry, spinIsDue, move);
  if (startup_.going() && (startup_.OnEntry(entry, span) || startedNs_ == 0)) startedNs_ = timeNs;
  SetOpen(entry);
  if (tap_ != nullptr) tap_->OnEntry(entry, move ? &*move : nullptr, found);
}

// Returns whether it gave a finding.
bool StallWatch::EndLongVisit(const Entry& entry, bool spinIsDue,
                              std::optional<Stretches::Move>& move) {
  const Lock lock(mutex_);
  if (witness_) witness_->EndVisit();
  if (finished_) nextPartNs_ = UINT64_MAX;
  if (finished_ || !watching_) return false;
  const Stretches::Visit visit = VisitUntil(entry);
  if (const Stretches::Move* seen = stretches_->MoveIn(visit.entry)) move = *seen;
  const size_t before = stretches_->count();
  const bool notable = Since(stretches_->FromNs(visit), entry.timeNs) >= visit.notableNs;
  if (notable || spinIsDue || entry.timeNs >= nextPartNs_) {
    Collect(visit, Ending::kEnded);
    AskForDelivery();
    stretches_->StartAt(NowNs());
    host_.probe().ExpectEmpty(0);
    if (spin_) spin_->LeaveOut(Since(entry.timeNs, NowNs()));
  }
  SetOpen(entry);  // before the watchdog can look at the visit again
  return stretches_->count() != before;
}

void StallWatch::Collect(const Stretches::Visit& visit, Ending ending, bool fromOutside) {
  // Long visits come in spells, and a change of pace costs more than a few samples do.
  const bool alert = lookedNs_ != 0 && visit.now.timeNs < lookedNs_ + kPartNs / 2;
  const Sampler::Part part = !sampler_     ? Sampler::Part()
                             : fromOutside ? sampler_->TakeLast()
                                           : sampler_->Take(alert);
  // A new part opens with a sample of the stack that started it, which shows no work.
  stretches_->Collect(visit, part, std::exchange(partFromNs_, NowNs()), ending);
  if (ending != Ending::kGoesOn) betweenTasksNs_ += stretches_->TakeBetweenTasksNs(visit);
  if (fromOutside) return;  // the rest is for the loop's thread alone
  nextPartNs_ = partFromNs_ + kPartNs;
  if (!spin_) return;
  spin_->AddSamples(part);
  if (spin_->IsLongest()) stretches_->AddSpin(*spin_);
}

uint64_t StallWatch::Look() {
  const Entry now = Now();  // also, so that a sleep which a signal cuts short has been seen
  std::unique_lock lock(mutex_);
  const Stretches::Visit visit = VisitUntil(now);
  const uint64_t fromNs = stretches_->FromNs(visit), ageNs = Since(fromNs, now.timeNs);
  if (finished_ || !watching_ || !std::isfinite(options_.thresholdNs)) return longNs_;
  // A worker that waits for a task is left in peace until the task could be a stall.
  const uint64_t quietNs = longNs_ * (stretches_->IsWaiting(visit.entry) ? 3 : 1);
  const bool calm = sampler_ && !sampler_->alert();
  if (ageNs < quietNs) return std::max(quietNs + (calm ? longNs_ : 0) - ageNs, intervalNs_);

  const Phase entered = visit.entry.position.phase;
  const Stretches::Move* move = stretches_->MoveIn(visit.entry);
  const Phase phase = move != nullptr ? move->position.phase : entered;
  if (move == nullptr && IsInsideRun(entered) &&
      host_.PhaseFromAnotherThread() == Phase::kPending) {
    stretches_->NoteMove({visit.entry.timeNs,
                          {Phase::kPending, visit.entry.position.iteration},
                          std::max(fromNs, lookedNs_)});
  }
  // Notes are taken ever less often, so that a stall of days leaves only a thousand or two.
  const uint64_t periodNs = std::max(intervalNs_, ageNs / 100);
  if (witness_ && (lookedNs_ < fromNs || now.timeNs + intervalNs_ / 2 >= lookedNs_ + periodNs)) {
    witness_->Look(now.timeNs, interrupter_.pending());
    wantsNotes_ = true;
    lookedNs_ = now.timeNs;
  }
  const std::optional<std::string> line = alarm_.Check(phase, fromNs, now.timeNs);
  if (witness_) interrupter_.Request();
  const double waitNs = alarm_.WantsStack(fromNs) ? intervalNs_ : alarm_.LeftNs(ageNs);
  lock.unlock();
  if (line) WriteAll(STDERR_FILENO, *line);
  return static_cast<uint64_t>(std::min<double>(periodNs, waitNs));
}

void StallWatch::OnInterrupt() {
  const Lock lock(mutex_);
  if (finished_ || !watching_) return;
  const Stretches::Visit visit = VisitUntil(Now());
  const uint64_t nowNs = visit.now.timeNs, fromNs = stretches_->FromNs(visit);
  // It may have been held up until after the visit that it was meant for.
  if (Since(fromNs, nowNs) < longNs_) return;
  const Napi::Env env = onFound_.Env();
  const Napi::HandleScope scope(env);
  void* isolate = Engine::Get().currentIsolate();
  if (std::exchange(wantsNotes_, false)) {
    NoteMove(visit);
    witness_->OnInterrupt(ScriptStack(env, isolate), fromNs, nowNs);
    interruptedNs_ = nowNs;
  }
  // Only the samples say whether a worker has gone back to waiting for a task.
  const bool mayWait =
      options_.threadId != 0 && (nowNs >= partFromNs_ + 3 * longNs_ || alarm_.WantsStack(fromNs));
  if (mayWait || nowNs >= nextPartNs_ || !sampler_->alert()) {
    const size_t before = stretches_->count();
    Collect(visit, Ending::kGoesOn);
    AskForDelivery();
    if (mayWait && stretches_->count() != before && Microtasks::Get().found()) {
      Microtasks::Get().enqueue(isolate, DeliverBetweenTasks, nullptr);
    }
  }
  if (alarm_.WantsStack(stretches_->FromNs(visit))) alarm_.TakeStack(ScriptStack(env, isolate));
}

// No entry shows pending, nor the return from a run that another addon had nested.
void StallWatch::NoteMove(const Stretches::Visit& visit) {
  const Position position = Position::Unpacked(host_.WhereForStall());
  if (position.phase == Phase::kUnknown || position.phase == visit.entry.position.phase) return;
  const Stretches::Move* move = stretches_->MoveIn(visit.entry);
  if (move != nullptr && move->position.phase != position.phase) return;
  // The watchdog knows better when pending began, if it can read the stack, but not its iteration.
  const bool sinceLastLook =
      position.phase == Phase::kPending && host_.PhaseFromAnotherThread() == Phase::kPending;
  const uint64_t timeNs = move != nullptr ? move->timeNs
                          : sinceLastLook ? lookedNs_
                                          : std::max(interruptedNs_, stretches_->FromNs(visit));
  stretches_->NoteMove({visit.entry.timeNs, position, timeNs});
}

void StallWatch::OnCollection(void*, int type, int, void* data) {
  auto& self = *static_cast<StallWatch*>(data);
  const Lock lock(self.mutex_);
  if (self.finished_ || !self.watching_) return;
  self.witness_->OnCollection(NowNs(), type == StackSampling::kFullCollection);
}

void StallWatch::OnCollected(void*, int, int, void* data) {
  auto& self = *static_cast<StallWatch*>(data);
  const Lock lock(self.mutex_);
  if (self.finished_ || !self.watching_) return;
  const Stretches::Visit visit = self.VisitUntil(self.Now());
  self.witness_->OnCollected(self.stretches_->FromNs(visit), visit.now.timeNs);
}

void StallWatch::AskForDelivery() {
  if (listener_ != 0 || stretches_->count() == 0) return;
  const Napi::HandleScope scope(onFound_.Env());
  listener_ = host_.Listen(0, {UINT32_MAX, !options_.forAgent, Napi::Persistent(onFound_.Value())});
}

// A pool's worker may never return to its loop, but it runs promise jobs as it takes up a task.
void StallWatch::DeliverBetweenTasks(void*) {
  for (StallWatch* watch : std::set(watchesOfThread)) {
    // A listener may have stopped any of them.
    if (watchesOfThread.count(watch) == 0 || watch->listener_ == 0) continue;
    const Napi::Env env = watch->onFound_.Env();
    const Napi::HandleScope scope(env);
    Caller(env, watch->onFound_.Value(), false)();
  }
}

void StallWatch::BeginOwnWork() {
  if (ownWorkDepth++ > 0) return;
  for (StallWatch* watch : watchesOfThread) {
    const Lock lock(watch->mutex_);
    const Stretches::Visit visit = watch->VisitUntil(watch->Now());
    watch->ownWorkFromNs_ = visit.now.timeNs;
    watch->watching_ = false;
    if (watch->finished_ ||
        Since(watch->stretches_->FromNs(visit), visit.now.timeNs) < visit.notableNs)
      continue;
    watch->Collect(visit, Ending::kEnded);
    watch->AskForDelivery();
  }
}

void StallWatch::EndOwnWork() {
  if (ownWorkDepth == 0 || --ownWorkDepth > 0) return;
  for (StallWatch* watch : watchesOfThread) {
    const uint64_t nowNs = NowNs();
    const uint64_t ns = Since(std::max(watch->ownWorkFromNs_, watch->Open().timeNs), nowNs);
    if (watch->tap_ != nullptr) watch->tap_->LeaveOut(ns);
    const Lock lock(watch->mutex_);
    if (watch->spin_) watch->spin_->LeaveOut(ns);
    watch->stretches_->StartAt(nowNs);
    watch->watching_ = true;
  }
}

std::string StallWatch::Take() {
  host_.StopListening(std::exchange(listener_, 0));
  const Lock lock(mutex_);
  return stretches_->Take();
}

napi_value StallWatch::TakeContexts() {
  const Napi::Env env = onFound_.Env();
  std::unique_lock lock(mutex_);
  const std::vector<Contexts::Seen> seen = stretches_->TakeContexts();
  lock.unlock();
  napi_value list = nullptr;
  napi_create_array(env, &list);
  for (uint32_t i = 0; i < seen.size(); i++) {
    napi_set_element(env, list, i, Contexts::ValueOf(env, seen[i].context));
  }
  return list;
}

void StallWatch::Finish(bool cutShort, bool onLoopsThread) {
  const Lock lock(mutex_);
  if (std::exchange(finished_, true) || !watching_ || !std::isfinite(options_.thresholdNs)) return;
  Collect(VisitUntil(Now()), cutShort ? Ending::kCutShort : Ending::kEnded, !onLoopsThread);
  if (onLoopsThread) sampler_.reset();
}

std::string StallWatch::TakeLast() {
  const Lock lock(mutex_);
  return stretches_->Take();
}

}  // namespace uvscope
