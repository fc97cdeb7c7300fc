#include "profiler.h"

#include <poll.h>

#include <cmath>
#include <unordered_set>

#include "../caller.h"
#include "../host/alive.h"
#include "held_signal.h"

namespace uvscope {
namespace {

constexpr uint64_t kMs = 1000000;
// Early chunks are short, in case the program dies without warning. They double up to the longest.
constexpr uint64_t kFirstChunkNs = 1000 * kMs, kLongestChunkNs = 10000 * kMs;
constexpr size_t kMostSpansInChunk = 10000;
// After an order to stop, a phase that has worked this long is reported without waiting for its
// end.
constexpr double kLongPhaseNs = 100 * kMs;
// After this long with no report from the loop's thread, it is taken to be in a native call.
constexpr uint64_t kPatienceNs = 1000 * kMs;
// A signal is not held for longer than this, whatever uvscope is doing.
constexpr uint64_t kLongestHoldNs = 3000 * kMs;

// An interrupt cannot be withdrawn, so it checks here that its profiler still exists.
thread_local std::unordered_set<void*> profilersOfThread;

}  // namespace

Profiler::Profiler(Host& host, Link& link, const Options& options, Napi::Function onStopped)
    : host_(host),
      link_(link),
      options_(options),
      intervalNs_(static_cast<uint64_t>(std::clamp(options.stallNs / 12.5, 0.2 * kMs, 4.0 * kMs))),
      signalNotice_(options.holdsSignals ? held_signal::Start() : -1),
      onStopped_(Napi::Persistent(onStopped)),
      wake_(this, uv_async_init, host.uv(), &CallOwner<Profiler, &Profiler::OnWake, uv_async_t>),
      figures_(options.stallNs, options.shortestNs, host.probe().Now()),
      chunkNs_(kFirstChunkNs),
      nextChunkNs_(NowNs() + kFirstChunkNs) {
  const bool samples = std::isfinite(options.stallNs) && Stacks::Available();
  if (samples) {
    // V8's profiler would interrupt every sleep, and libuv would then count none of it.
    uv_loop_configure(host.uv(), UV_LOOP_BLOCK_SIGNAL, SIGPROF);
    stacks_.emplace(onStopped.Env(), intervalNs_);
  }
  figures_.SkipTo(NowNs());
  host_.sleep().WatchSignals();
  host_.sleep().ExpectSampling();
  host_.probe().AddSink(*this);
  profilersOfThread.insert(this);
  watchdog_ =
      std::thread(&Profiler::Watch, this, samples ? Engine::Get().currentIsolate() : nullptr);
}

Profiler::~Profiler() {
  End("terminated");
  profilersOfThread.erase(this);
  host_.probe().RemoveSink(*this);
  quitting_ = true;
  watchdog_.join();
}

Entry Profiler::Now() {
  return {figures_.spans().open().position, NowNs(), host_.sleep().SleptNs()};
}

void Profiler::OnEntry(Position position, uint64_t timeNs, uint64_t sleptNs) {
  const std::lock_guard lock(mutex_);
  if (stage_ == Stage::kEnded) return;
  figures_.OnEntry({position, timeNs, sleptNs});
  const Spans& spans = figures_.spans();
  if (timeNs < nextChunkNs_ && spans.stalls().empty() && spans.count() < kMostSpansInChunk) return;
  Report(nullptr, true);
  chunkNs_ = std::min(2 * chunkNs_, kLongestChunkNs);
  nextChunkNs_ = timeNs + chunkNs_;
  figures_.SkipTo(NowNs());
}

// `end` says why this is the last chunk, and is null if it is not.
void Profiler::Report(const char* end, bool onLoopsThread) {
  Json json;
  json.Add("type", "chunk").Add("exact", host_.IsExact());
  if (end != nullptr) {
    // If the loop never comes round, this is all that can be known of what keeps it alive.
    if (onLoopsThread && stage_ == Stage::kStopWanted) {
      json.AddObject("alive", [&] { WriteAlive(host_.uv(), {}, json); });
    }
    stage_ = Stage::kEnded;
    if (signalNotice_ >= 0) held_signal::Stop();
    AnnounceSignal();
    const Entry now = Now();
    json.Add("end", end);
    figures_.OnEntry({{Phase::kUnknown, now.position.iteration}, now.timeNs, now.sleptNs});
  }
  json.Add("atNs", figures_.spans().open().timeNs);
  if (onLoopsThread && stacks_) stacks_->Take(figures_.spans().stalls(), end != nullptr, json);
  figures_.Take(json);
  link_.Send(json.Finish());
}

void Profiler::End(const char* end) {
  const std::lock_guard lock(mutex_);
  if (stage_ != Stage::kEnded) Report(end, true);
  stacks_.reset();
}

void Profiler::OnExit() {
  End("exit");
  AwaitFatalSignal();
}

void Profiler::OnWake() {
  End("stopped");
  const Napi::HandleScope scope(onStopped_.Env());
  Caller(onStopped_.Env(), onStopped_.Value(), false)(0);
  AwaitFatalSignal();
}

// Had the signal not been held the process would be dead, so it must run no more of its script.
void Profiler::AwaitFatalSignal() {
  while (signalNotice_ >= 0 && held_signal::Current().fatal) uv_sleep(1);
}

void Profiler::OnInterrupt(void* isolate) {
  interruptWaiting_ = false;
  {
    const std::lock_guard lock(mutex_);
    if (stage_ == Stage::kEnded) return;
    const Entry now = Now();
    const uint64_t workNs = figures_.OpenWorkNs(now);
    if (workNs >= intervalNs_) {
      const Engine& engine = Engine::Get();
      figures_.jobs().Note(
          {host_.WhereForStall(), engine.executionAsyncId(isolate), engine.runsMicrotasks(isolate)},
          now.timeNs - workNs, now.timeNs);
    }
    if (stage_ == Stage::kWatching || workNs < std::min(options_.stallNs, kLongPhaseNs)) return;
  }
  End("stopped");
  AwaitFatalSignal();
}

// `isolate` is null if there are to be no interrupts.
void Profiler::Watch(void* isolate) {
  pollfd sources[] = {{link_.descriptor(), POLLIN, 0}, {signalNotice_, POLLIN, 0}};
  auto& [orders, signals] = sources;
  while (!quitting_) {
    poll(sources, 2, static_cast<int>((intervalNs_ + kMs - 1) / kMs));
    host_.sleep().SleptNs();  // so that a sleep which a signal cuts short has been seen
    std::optional<AgentOrder> order;
    if (orders.revents != 0 && !(order = link_.AwaitOrder())) orders.fd = -1;
    const bool abandoned = orders.fd < 0;

    const std::lock_guard lock(mutex_);
    const uint64_t nowNs = NowNs();
    figures_.NoteAlive(nowNs);
    AnnounceSignal();
    const bool holds = signalAnnouncedNs_ != 0;
    if (abandoned || order == AgentOrder::kStop || (holds && held_signal::Current().fatal))
      WantStop();
    if (holds && (abandoned || order == AgentOrder::kCarryOn ||
                  nowNs > signalAnnouncedNs_ + kLongestHoldNs)) {
      held_signal::Release();
      signalAnnouncedNs_ = 0;
    }
    signals.fd = signalAnnouncedNs_ == 0 ? signalNotice_ : -1;

    if (stage_ == Stage::kEnded) {
      // All that is left to do is to release a signal that came before the end.
      if (signalAnnouncedNs_ == 0) return;
    } else if (stage_ == Stage::kStopWanted && nowNs > stopWantedNs_ + kPatienceNs) {
      ReportBlocked();
    } else if (isolate != nullptr && !interruptWaiting_.exchange(true)) {
      const auto interrupt = [](void* interrupted, void* self) {
        if (profilersOfThread.count(self)) static_cast<Profiler*>(self)->OnInterrupt(interrupted);
      };
      Engine::Get().requestInterrupt(isolate, interrupt, this);
    }
  }
}

// A loop that is turning will stop in OnWake(), and one that is not, in OnInterrupt().
void Profiler::WantStop() {
  if (stage_ != Stage::kWatching) return;
  stage_ = Stage::kStopWanted;
  stopWantedNs_ = NowNs();
  uv_async_send(wake_.get());
}

void Profiler::ReportBlocked() {
  if (host_.PhaseFromAnotherThread() == Phase::kPending) {
    const Entry now = Now();
    const Position pending{Phase::kPending, now.position.iteration};
    figures_.jobs().Note({pending.Packed(), 0, false}, now.timeNs - figures_.OpenWorkNs(now),
                         now.timeNs);
  }
  Report("blocked", false);
}

void Profiler::AnnounceSignal() {
  if (signalNotice_ < 0 || signalAnnouncedNs_ != 0) return;
  const auto [number, fatal] = held_signal::Current();
  if (number == 0) return;
  signalAnnouncedNs_ = NowNs();
  link_.Send(Json().Add("type", "signal").Add("number", number).Add("fatal", fatal).Finish());
}

}  // namespace uvscope
