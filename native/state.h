#pragma once

#include <napi.h>

#include <memory>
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

  // Loops, attachments, agents and holds share one series of numbers, from 1. These return one, or
  // a libuv status.
  int OpenLoop();
  int Attach(bool beforeLoop, bool markersOnly);
  int OpenAgent(std::string socketPath, std::string sender);
  int OpenHolds();
  // Closes a loop, unless it is running, or ends an attachment or a run's holds.
  void Close(uint32_t id);

  Loop* FindLoop(uint32_t id) const { return id < slots_.size() ? slots_[id].loop.get() : nullptr; }
  Attachment* FindAttachment(uint32_t id) const {
    return id < slots_.size() ? slots_[id].attachment.get() : nullptr;
  }
  Agent* FindAgent(uint32_t id) const {
    return id < slots_.size() ? slots_[id].agent.get() : nullptr;
  }
  Holds* FindHolds(uint32_t id) const {
    return id < slots_.size() ? slots_[id].holds.get() : nullptr;
  }
  Sinks* FindSinks(uint32_t id) const;

  // Calls CollectYoungGarbage(), unless the probe is on the loop and would count its passes.
  void StartQuietly();

  int RunAsync(uint32_t id, Napi::Function dispatcher);

  // Null before the first attachment.
  Host* host() const { return host_.get(); }

 private:
  struct Slot {
    std::unique_ptr<Loop> loop;
    std::unique_ptr<Attachment> attachment;
    std::unique_ptr<Agent> agent;
    std::unique_ptr<Holds> holds = nullptr;
  };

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
