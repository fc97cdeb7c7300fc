#include "state.h"

namespace uvscope {

State& State::Create(napi_env env) {
  auto* state = new State(env);
  napi_add_async_cleanup_hook(env, CleanUp, state, nullptr);
  return *state;
}

// A worker aborts if its loop still has handles when it ends, so the hook stays open until ours
// have closed. Close callbacks run last closed first, which makes the one closed first here the
// signal.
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

int State::OpenLoop() {
  auto loop = std::make_unique<Loop>();
  if (const int status = loop->Open(hostLoop())) return status;
  if (freeIds_.empty()) {
    freeIds_.push_back(static_cast<uint32_t>(loops_.size()));
    loops_.emplace_back();
  }
  const uint32_t id = freeIds_.back();
  freeIds_.pop_back();
  loops_[id] = std::move(loop);
  return static_cast<int>(id);
}

void State::CloseLoop(uint32_t id) {
  const Loop* loop = FindLoop(id);
  if (loop == nullptr || loop->running()) return;
  loops_[id].reset();
  freeIds_.push_back(id);
}

int State::RunAsync(uint32_t id, Napi::Function dispatcher) {
  Loop* loop = FindLoop(id);
  if (loop == nullptr) return UV_EINVAL;
  const int status = loop->RunAsync(dispatcher);
  if (host_) host_->MoveMarkersFirst();
  return status;
}

int State::OpenHost(Napi::Function announce) {
  const Survey* survey = nullptr;
  if (const int status = Survey::Get(&survey)) return status;
  if (!host_) host_ = std::make_unique<Host>(hostLoop(), *survey, announce);
  return 0;
}

uv_loop_t* State::hostLoop() const {
  uv_loop_t* loop = nullptr;
  napi_get_uv_event_loop(env_, &loop);
  return loop;
}

Probe* State::FindProbe(uint32_t id) const {
  if (id == 0 && host_) return &host_->probe();
  Loop* loop = FindLoop(id);
  return loop == nullptr ? nullptr : &loop->probe();
}

}  // namespace uvscope
