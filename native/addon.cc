// The functions that lib/loop/addon.ts declares.

#include <napi.h>

#ifdef __linux__
#include <sys/prctl.h>

#include <csignal>
#endif

#include "bind.h"
#include "host/engine.h"
#include "host/hold.h"
#include "state.h"

namespace uvscope {
namespace {

struct OnState {
  static constexpr size_t kArgs = 0;
  OnState(void* data, uint32_t) : state(static_cast<State*>(data)) {}
  explicit operator bool() const { return true; }
  operator State&() const { return *state; }
  State* state;
};

struct OnLoop {
  static constexpr size_t kArgs = 1;
  OnLoop(void* data, uint32_t id) : loop(static_cast<State*>(data)->FindLoop(id)) {}
  ~OnLoop() {
    if (loop != nullptr) loop->Changed();
  }
  explicit operator bool() const { return loop != nullptr; }
  operator Loop&() const { return *loop; }
  operator Handles&() const { return loop->handles(); }
  operator Requests&() const { return loop->requests(); }
  operator Probe&() const { return loop->probe(); }
  Loop* loop;
};

// For an object that the state finds by the number in the first argument.
template <typename T, T* (State::*Find)(uint32_t) const>
struct OnNumbered {
  static constexpr size_t kArgs = 1;
  OnNumbered(void* data, uint32_t id) : found((static_cast<State*>(data)->*Find)(id)) {}
  explicit operator bool() const { return found != nullptr; }
  operator T&() const { return *found; }
  T* found;
};
using OnSinks = OnNumbered<Sinks, &State::FindSinks>;
using OnAttachment = OnNumbered<Attachment, &State::FindAttachment>;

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

bool IsAlive(Loop& loop) { return uv_loop_alive(loop.uv()) != 0; }
uint64_t NowMs(Loop& loop) { return uv_now(loop.uv()); }
void UpdateTime(Loop& loop) { uv_update_time(loop.uv()); }
double LoopPosition(Probe& probe) { return probe.position().Packed(); }
uint64_t HostNowMs(Host& host) { return uv_now(host.uv()); }
void HoldHostTimers(Host& host, bool hold) { HoldTimers(host.uv(), hold); }

// For agents: a script in a process group of its own must not outlive a uvscope that was killed.
void EndWithParent(State&) {
#ifdef __linux__
  prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
}

int AskMicrotask(State&) { return Engine::Get().InMicrotask(); }

class Exports {
 public:
  Exports(Napi::Object object, State& state) : object_(object), state_(state) {}

  template <typename Subject, auto Function>
  void Add(const char* name) {
    napi_value function = nullptr;
    napi_create_function(object_.Env(), name, NAPI_AUTO_LENGTH, Binding<Subject, Function>::Call,
                         &state_, &function);
    napi_set_named_property(object_.Env(), object_, name, function);
  }

 private:
  Napi::Object object_;
  State& state_;
};

Napi::Object Init(Napi::Env env, Napi::Object object) {
  Exports exports(object, State::Create(env));

  exports.Add<OnState, &State::OpenLoop>("openLoop");
  exports.Add<OnState, &State::Close>("close");
  exports.Add<OnLoop, Run>("run");
  exports.Add<OnState, &State::RunAsync>("runAsync");
  exports.Add<OnLoop, &Loop::Stop>("stop");
  exports.Add<OnLoop, IsAlive>("isAlive");
  exports.Add<OnLoop, NowMs>("nowMs");
  exports.Add<OnLoop, UpdateTime>("updateTime");
  exports.Add<OnLoop, &Loop::BackendTimeoutMs>("backendTimeoutMs");
  exports.Add<OnLoop, &Loop::ReadMetrics>("readMetrics");

  exports.Add<OnLoop, &Handles::Open>("openHandle");
  exports.Add<OnLoop, &Handles::Close>("closeHandle");
  exports.Add<OnLoop, &Handles::Start>("startHandle");
  exports.Add<OnLoop, &Handles::Stop>("stopHandle");
  exports.Add<OnLoop, &Handles::IsActive>("isActive");
  exports.Add<OnLoop, &Handles::SetRef>("setRef");
  exports.Add<OnLoop, &Handles::StartTimer>("startTimer");
  exports.Add<OnLoop, &Handles::TimerAgain>("timerAgain");
  exports.Add<OnLoop, &Handles::SetRepeat>("setRepeat");
  exports.Add<OnLoop, &Handles::DueInMs>("dueInMs");
  exports.Add<OnLoop, &Requests::ReadFile>("readFile");
  exports.Add<OnLoop, &Requests::Connect>("connect");

  exports.Add<OnLoop, LoopPosition>("loopPosition");
  exports.Add<OnLoop, &Probe::Listen>("listen");
  exports.Add<OnSinks, &Sinks::Add>("addSink");
  exports.Add<OnSinks, &Sinks::Remove>("removeSink");

  exports.Add<OnState, &State::Attach>("attach");
  exports.Add<OnAttachment, &Attachment::Listen>("listenToHost");
  exports.Add<OnHost, &Host::IsAttached>("isAttached");
  exports.Add<OnHost, &Host::RunEnded>("runEnded");
  exports.Add<OnHost, &Host::Where>("hostPosition");
  exports.Add<OnHost, &Host::IsExact>("isExact");
  exports.Add<OnHost, &Host::MeterSleep>("meterSleep");
  exports.Add<OnHost, &Host::BeginProfile>("beginProfile");
  exports.Add<OnHost, &Host::EndProfile>("endProfile");
  exports.Add<OnHost, HostNowMs>("hostNowMs");
  exports.Add<OnHost, HoldHostTimers>("holdTimers");
  exports.Add<OnState, AskMicrotask>("inMicrotask");
  exports.Add<OnState, EndWithParent>("endWithParent");
  return object;
}

}  // namespace

NODE_API_MODULE(uvscope, Init)

}  // namespace uvscope
