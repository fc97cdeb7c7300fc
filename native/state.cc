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

int State::OpenLoop() {
  auto loop = std::make_unique<Loop>();
  if (const int status = loop->Open(hostLoop())) return status;
  return Add({std::move(loop), nullptr, nullptr});
}

int State::Attach(bool beforeLoop, bool markersOnly) {
  const Survey* survey = nullptr;
  if (const int status = Survey::Get(&survey)) return status;
  if (!host_) host_ = Host::OfThisThread(hostLoop(), *survey);
  return Add({nullptr, std::make_unique<Attachment>(*host_, beforeLoop, markersOnly), nullptr});
}

int State::OpenAgent(std::string socketPath, std::string sender) {
  auto agent = std::make_unique<Agent>(std::move(sender));
  if (const int status = agent->link().Connect(socketPath)) return status;
  return Add({nullptr, nullptr, std::move(agent)});
}

int State::OpenHolds() {
  return Add({nullptr, nullptr, nullptr, std::make_unique<Holds>(hostLoop())});
}

void State::Close(uint32_t id) {
  const Loop* loop = FindLoop(id);
  if (loop != nullptr ? loop->running() : !FindAttachment(id) && !FindHolds(id)) return;
  slots_[id] = {};
  freeIds_.push_back(id);
}

void State::StartQuietly() {
  if (!Host::IsThisThreadWatched()) CollectYoungGarbage(env_, hostLoop());
}

int State::RunAsync(uint32_t id, Napi::Function dispatcher) {
  Loop* loop = FindLoop(id);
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
  if (Attachment* attachment = FindAttachment(id)) return &attachment->sinks();
  Loop* loop = FindLoop(id);
  return loop == nullptr ? nullptr : &loop->sinks();
}

}  // namespace uvscope
