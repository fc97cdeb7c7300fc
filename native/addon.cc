// The functions that lib/loop/addon.ts declares. Each kind of handle and request adds its own.

#include <napi.h>

#include "child/keeper.h"
#include "exports.h"
#include "holds/timers.h"
#include "host/alive.h"
#include "host/engine.h"
#include "host/fingerprint.h"
#include "profile/held_signal.h"

namespace uvscope {
namespace {

// For an object that the state finds by the number in the first argument.
template <typename T, T* (State::*Find)(uint32_t) const = &State::Find<T>>
struct OnNumbered {
  static constexpr size_t kArgs = 1;
  OnNumbered(void* data, uint32_t id) : found((static_cast<State*>(data)->*Find)(id)) {}
  explicit operator bool() const { return found != nullptr; }
  operator T&() const { return *found; }
  T* found;
};
using OnSinks = OnNumbered<Sinks, &State::FindSinks>;
using OnProfiler = OnNumbered<Profiler, &State::FindProfiler>;
using OnStalls = OnNumbered<StallWatch>;
using OnAgent = OnNumbered<Agent>;
using OnHolds = OnNumbered<Holds>;
using OnAttachment = OnNumbered<Attachment>;

struct OnHost {
  static constexpr size_t kArgs = 0;
  OnHost(void* data, uint32_t) : host(static_cast<State*>(data)->host()) {}
  explicit operator bool() const { return host != nullptr; }
  operator Host&() const { return *host; }
  Host* host;
};

bool Run(Loop& loop, uint32_t mode, Napi::Function dispatcher) {
  Caller caller(dispatcher.Env(), dispatcher, false);
  return loop.Run(static_cast<uv_run_mode>(mode), caller);
}

void CarryOutOrders(Loop&) {}  // OnLoop has
uint64_t NowMs(Loop& loop) { return uv_now(loop.uv()); }
void UpdateTime(Loop& loop) { uv_update_time(loop.uv()); }
double LoopPosition(Probe& probe) { return probe.position().Packed(); }
uint64_t HostNowMs(Host& host) { return uv_now(host.uv()); }
void HoldHostTimers(Host& host, bool hold) { HoldTimers(host.uv(), hold); }
bool HasHold(State&, uint32_t kind) { return CanHold(static_cast<HoldKind>(kind)); }

void MeterSleep(Host& host) { host.sleep().WatchSignals(); }
bool IsRunning(Loop& loop) { return loop.running(); }

std::string ListAlive(Host& host, Napi::Float64Array poolObjects, bool details) {
  Json json;
  WriteAlive(host.uv(), {poolObjects.Data(), poolObjects.Data() + poolObjects.ElementLength()},
             details, json);
  return json.Finish();
}

uintptr_t AddressOf(State&, Napi::Object resource) {
  return reinterpret_cast<uintptr_t>(NativeObjects::Get().Of(resource));
}

double FingerprintStack(State&) { return StackFingerprint(); }
int AskMicrotask(State&) { return Engine::Get().InMicrotask(); }
uint64_t ReadClock(State&) { return NowNs(); }
std::string ReadEpoch(State&) { return std::to_string(kEpochNs); }

int OpenPipe(State&, Napi::Float64Array cells) {
  uv_file fds[2];
  PipeEnds* ends = CellsAs<PipeEnds>(cells);
  if (const int status = ends ? uv_pipe(fds, 0, 0) : UV_EINVAL) return status;
  *ends = {ToCell(fds[0]), ToCell(fds[1])};
  return 0;
}

double IdentifyFile(State&, uint32_t fd) { return FileId(fd); }

int WriteBytes(State&, uint32_t fd, Napi::Uint8Array bytes, uint32_t length) {
  return WriteAll(fd, std::string_view(reinterpret_cast<char*>(bytes.Data()), bytes.ByteLength())
                          .substr(0, length));
}

int LaunchProgram(State&, std::string file, std::string arguments, std::string environment,
                  std::string litter, Napi::Float64Array stdio, bool ownSession,
                  Napi::Float64Array launched) {
  if (!CellsAs<Stdio>(stdio) || !CellsAs<Launched>(launched)) return UV_EINVAL;
  return Launch({file, arguments, environment, litter, *CellsAs<Stdio>(stdio), ownSession},
                *CellsAs<Launched>(launched));
}

void ReapKeeper(State&, uint32_t pid) { Reap(pid); }

void Send(Agent& agent, std::string object) { agent.link().Send(std::move(object)); }
bool AwaitAnswer(Agent& agent) { return agent.link().AwaitOrder().has_value(); }
void RewrapSignals(State&) { held_signal::Rewrap(); }

void FinishStalls(StallWatch& watch) { watch.Finish(false, true); }
void BeginOwnWork(State&) { StallWatch::BeginOwnWork(); }
void EndOwnWork(State&) { StallWatch::EndOwnWork(); }

void SampleNow(State&) {
  if (Sampler::Available()) CpuProfiling::Get().SampleNow(Engine::Get().currentIsolate());
}

napi_value LocateContext(State&) {
  const bool found = Engine::Get().found() && AsyncContexts::Get().found();
  return found ? AsyncContexts::Get().Locate(Engine::Get().currentIsolate()) : nullptr;
}

Napi::Object Init(Napi::Env env, Napi::Object object) {
  Exports exports(object, State::Create(env));

  exports.Add<OnState, &State::OpenLoop>("openLoop");
  exports.Add<OnState, &State::Close>("close");
  exports.Add<OnLoop, Run>("run");
  exports.Add<OnState, &State::RunAsync>("runAsync");
  exports.Add<OnLoop, CarryOutOrders>("carryOutOrders");
  exports.Add<OnLoop, &Loop::Stop>("stop");
  exports.Add<OnLoop, IsRunning>("isRunning");
  exports.Add<OnLoop, &Loop::IsAlive>("isAlive");
  exports.Add<OnLoop, NowMs>("nowMs");
  exports.Add<OnLoop, UpdateTime>("updateTime");
  exports.Add<OnLoop, &Loop::BackendTimeoutMs>("backendTimeoutMs");
  exports.Add<OnLoop, &Loop::ReadMetrics>("readMetrics");

  exports.Add<OnLoop, LoopPosition>("loopPosition");
  exports.Add<OnLoop, &Probe::Listen>("listen");
  exports.Add<OnSinks, &Sinks::Add>("addSink");
  exports.Add<OnSinks, &Sinks::Refresh>("refreshSink");
  exports.Add<OnSinks, &Sinks::Remove>("removeSink");

  exports.Add<OnState, &State::Attach>("attach");
  exports.Add<OnAttachment, &Attachment::Listen>("listenToHost");
  exports.Add<OnHost, &Host::IsAttached>("isAttached");
  exports.Add<OnHost, &Host::RunEnded>("runEnded");
  exports.Add<OnHost, &Host::Where>("hostPosition");
  exports.Add<OnHost, &Host::IsExact>("isExact");
  exports.Add<OnHost, MeterSleep>("meterSleep");
  exports.Add<OnHost, HostNowMs>("hostNowMs");
  exports.Add<OnHost, HoldHostTimers>("holdTimers");
  exports.Add<OnHost, &Host::NestedRuns>("nestedRuns");
  exports.Add<OnHost, ListAlive>("listAlive");
  exports.Add<OnState, AddressOf>("addressOf");
  exports.Add<OnState, FingerprintStack>("fingerprintStack");
  exports.Add<OnState, AskMicrotask>("inMicrotask");
  exports.Add<OnState, ReadClock>("nowNs");
  exports.Add<OnState, ReadEpoch>("epochNs");

  exports.Add<OnState, &State::WatchStalls>("watchStalls");
  exports.Add<OnStalls, &StallWatch::Take>("takeFindings");
  exports.Add<OnStalls, &StallWatch::TakeContexts>("takeContexts");
  exports.Add<OnStalls, FinishStalls>("finishStalls");
  exports.Add<OnState, BeginOwnWork>("beginOwnWork");
  exports.Add<OnState, EndOwnWork>("endOwnWork");
  exports.Add<OnState, SampleNow>("sampleNow");
  exports.Add<OnState, LocateContext>("locateContext");

  exports.Add<OnState, HasHold>("canHold");
  exports.Add<OnState, &State::OpenHolds>("openHolds");
  exports.Add<OnHolds, &Holds::Open>("openHold");
  exports.Add<OnHolds, &Holds::Tend>("tendHold");
  exports.Add<OnHolds, &Holds::Release>("releaseHold");
  exports.Add<OnHolds, &Holds::WakeIn>("wakeIn");
  exports.Add<OnHolds, &Holds::Requests>("countRequests");
  exports.Add<OnHolds, &Holds::HasSignal>("hasSignal");

  exports.Add<OnState, OpenPipe>("openPipe");
  exports.Add<OnState, IdentifyFile>("fileId");
  exports.Add<OnState, WriteBytes>("writeAll");
  exports.Add<OnState, LaunchProgram>("launch");
  exports.Add<OnState, ReapKeeper>("reap");

  exports.Add<OnState, &State::OpenAgent>("openAgent");
  exports.Add<OnState, &State::StartQuietly>("startQuietly");
  exports.Add<OnAgent, Send>("send");
  exports.Add<OnAgent, AwaitAnswer>("awaitAnswer");
  exports.Add<OnState, &State::Profile>("profile");
  exports.Add<OnProfiler, &Profiler::LeaveOutStartup>("leaveOutStartup");
  exports.Add<OnProfiler, &Profiler::OnExit>("endProfile");
  exports.Add<OnState, RewrapSignals>("rewrapSignals");
  return object;
}

}  // namespace

NODE_API_MODULE(uvscope, Init)

}  // namespace uvscope
