#pragma once

#include <napi.h>

#include <memory>
#include <vector>

#include "host/host.h"
#include "loop/loop.h"

namespace uvscope {

// What one thread's copy of the addon owns. It deletes itself when the thread's environment ends.
class State {
 public:
  static State& Create(napi_env env);

  // Returns the new loop's number, from 1, or a libuv status.
  int OpenLoop();
  void CloseLoop(uint32_t id);
  Loop* FindLoop(uint32_t id) const { return id < loops_.size() ? loops_[id].get() : nullptr; }
  int RunAsync(uint32_t id, Napi::Function dispatcher);

  // Returns a libuv status.
  int OpenHost(Napi::Function announce);
  Host* host() const { return host_.get(); }

  // A loop's probe. The host's number is 0.
  Probe* FindProbe(uint32_t id) const;

 private:
  explicit State(napi_env env) : env_(env), loops_(1) {}
  static void CleanUp(napi_async_cleanup_hook_handle hook, void* data);

  uv_loop_t* hostLoop() const;

  const napi_env env_;
  std::vector<std::unique_ptr<Loop>> loops_;
  std::vector<uint32_t> freeIds_;
  std::unique_ptr<Host> host_;
};

}  // namespace uvscope
