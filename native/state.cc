#include "state.h"

#include "host/quiet_start.h"

namespace uvscope {

State& State::Create(napi_env env) {
  auto* state = new State(env);
  napi_add_async_cleanup_hook(env, CleanUp, state, nullptr);
  return *state;
}

// A worker aborts if its loop still has handles when it ends, so the hook must stay open until all
// of ours have closed. libuv runs close callbacks in the reverse order of the uv_close calls.
// `last` is closed before the state's own handles are, so its callback comes after all of theirs.
void State::CleanUp(napi_async_cleanup_hook_handle hook, void* data) {
  const std::unique_ptr<State> state(static_cast<State*>(data));
  auto* last = new uv_idle_t();
  uv_idle_init(state->hostLoop(), last);
  last->data = hook;
  uv_close(AsHandle(last), [](uv_handle_t* closed) {
    napi_remove_async_cleanup_hook(static_cast<napi_async_cleanup_hook_handle>(closed->data));
    delete reinterpret_cast<uv_idle_t*>(closed);
  });
}

int State::Add(Slot slot) {
  if (freeIds_.empty()) {
    freeIds_.push_back(static_cast<uint32_t>(slots_.size()));
    slots_.emplace_back();
  }
  const uint32_t id = freeIds_.back();
  freeIds_.pop_back();
  slots_[id] = std::move(slot);
  return static_cast<int>(id);
}

int State::OpenLoop(Napi::Float64Array orders) {
  if (CellsAs<OrdersHead>(orders) == nullptr) return UV_EINVAL;
  const auto loop = std::make_shared<Loop>(orders);
  if (const int status = loop->Open(hostLoop())) return status;
  const int id = Add(loop);
  loop->orders().set_id(id);
  return id;
}

int State::Attach(bool beforeLoop, bool markersOnly) {
  const Survey* survey = nullptr;
  if (const int status = Survey::Get(&survey)) return status;
  if (!host_) host_ = Host::OfThisThread(hostLoop(), *survey);
  return Add(std::make_shared<Attachment>(*host_, beforeLoop, markersOnly));
}

int State::WatchStalls(double thresholdNs, double stuckNs, uint32_t threadId, bool contexts,
                       bool forAgent, Napi::Function onFound) {
  if (!host_) return UV_EINVAL;
  const StallWatch::Options options{thresholdNs, stuckNs, threadId, contexts, forAgent};
  return Add(std::make_shared<StallWatch>(*host_, options, onFound));
}

int State::OpenAgent(std::string socketPath, std::string sender) {
  auto agent = std::make_shared<Agent>(std::move(sender));
  if (const int status = agent->link().Connect(socketPath)) return status;
  return Add(std::move(agent));
}

int State::OpenHolds() { return Add(std::make_shared<Holds>(hostLoop())); }

void State::Close(uint32_t id) {
  const Loop* loop = Find<Loop>(id);
  const bool open = id < slots_.size() && !std::holds_alternative<std::monostate>(slots_[id]);
  if (!open || Find<Agent>(id) != nullptr || (loop != nullptr && loop->running())) return;
  slots_[id] = {};
  freeIds_.push_back(id);
}

void State::StartQuietly() {
  if (!Host::IsThisThreadWatched()) CollectYoungGarbage(env_, hostLoop());
}

int State::RunAsync(uint32_t id, Napi::Function dispatcher) {
  Loop* loop = Find<Loop>(id);
  if (loop == nullptr) return UV_EINVAL;
  const int status = loop->RunAsync(dispatcher);
  if (host_) host_->MoveMarkersFirst();
  return status;
}

uv_loop_t* State::hostLoop() const {
  uv_loop_t* loop = nullptr;
  napi_get_uv_event_loop(env_, &loop);
  return loop;
}

Sinks* State::FindSinks(uint32_t id) const {
  if (Attachment* attachment = Find<Attachment>(id)) return &attachment->sinks();
  Loop* loop = Find<Loop>(id);
  return loop == nullptr ? nullptr : &loop->sinks();
}

Profiler* State::FindProfiler(uint32_t id) const {
  Agent* agent = Find<Agent>(id);
  return agent == nullptr ? nullptr : agent->profiler();
}

void State::Profile(uint32_t id, uint32_t watch, double shortestNs, bool holdsSignals,
                    Napi::Function onStopped) {
  Agent* agent = Find<Agent>(id);
  if (agent == nullptr || Find<StallWatch>(watch) == nullptr) return;
  agent->Profile(*host_, std::get<std::shared_ptr<StallWatch>>(slots_[watch]),
                 {shortestNs, holdsSignals}, onStopped);
}

}  // namespace uvscope
