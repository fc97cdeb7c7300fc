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
  uv_loop_t* host = nullptr;
  napi_get_uv_event_loop(state->env_, &host);
  auto* last = new uv_idle_t();
  uv_idle_init(host, last);
  last->data = hook;
  uv_close(AsHandle(last), [](uv_handle_t* closed) {
    napi_remove_async_cleanup_hook(static_cast<napi_async_cleanup_hook_handle>(closed->data));
    delete reinterpret_cast<uv_idle_t*>(closed);
  });
}

int State::OpenLoop() {
  auto loop = std::make_unique<Loop>();
  if (const int status = loop->Open(env_)) return status;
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

Probe* State::FindProbe(uint32_t id) const {
  Loop* loop = FindLoop(id);
  return loop == nullptr ? nullptr : &loop->probe();
}

}  // namespace uvscope
