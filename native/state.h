#pragma once

#include <napi.h>

#include <memory>
#include <variant>
#include <vector>

#include "child/agent.h"
#include "holds/holds.h"
#include "host/attachment.h"
#include "loop/loop.h"

namespace uvscope {

// What one loading of the addon owns. A thread may load it several times, as when `require.cache`
// is cleared. It deletes itself when the thread's environment ends.
class State {
 public:
  static State& Create(napi_env env);

  // Loops, attachments, stall watches, agents and holds share one series of numbers, from 1. These
  // return one, or a libuv status.
  int OpenLoop(Napi::Float64Array orders);
  int Attach(bool beforeLoop, bool markersOnly);
  int WatchStalls(double thresholdNs, double stuckNs, uint32_t threadId, bool contexts,
                  bool forAgent, Napi::Function onFound);
  int OpenAgent(std::string socketPath, std::string sender);
  int OpenHolds();
  // Ends any of them but an agent, or a loop that is running.
  void Close(uint32_t id);

  // Null if the number is not that of a `T`.
  template <typename T>
  T* Find(uint32_t id) const {
    const auto* held = id < slots_.size() ? std::get_if<std::shared_ptr<T>>(&slots_[id]) : nullptr;
    return held == nullptr ? nullptr : held->get();
  }
  Sinks* FindSinks(uint32_t id) const;
  Profiler* FindProfiler(uint32_t agent) const;

  void Profile(uint32_t agent, uint32_t watch, double shortestNs, bool holdsSignals,
               Napi::Function onStopped);

  // Calls CollectYoungGarbage(), unless the probe is on the loop and would count its passes.
  void StartQuietly();

  int RunAsync(uint32_t id, Napi::Function dispatcher);

  // Null before the first attachment.
  Host* host() const { return host_.get(); }

 private:
  template <typename... T>
  using OneOf = std::variant<std::monostate, std::shared_ptr<T>...>;
  using Slot = OneOf<Loop, Attachment, StallWatch, Agent, Holds>;

  explicit State(napi_env env) : env_(env), slots_(1) {}
  static void CleanUp(napi_async_cleanup_hook_handle hook, void* data);

  int Add(Slot slot);
  uv_loop_t* hostLoop() const;

  const napi_env env_;
  std::shared_ptr<Host> host_;  // declared first, so that it outlives the attachments
  std::vector<Slot> slots_;
  std::vector<uint32_t> freeIds_;
};

}  // namespace uvscope
