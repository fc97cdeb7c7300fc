#pragma once

#include <napi.h>

#include <atomic>
#include <deque>

#include "contexts.h"
#include "jobs.h"
#include "places.h"

namespace uvscope {

// Takes the notes on a long visit that the sampler cannot: which job was running, at which line and
// in which async context. Its owner does the locking.
class Witness {
 public:
  Witness(Napi::Env env, bool wantsContexts);
  ~Witness();

  // From the watchdog's thread. `held` says that the last interrupt has yet to be delivered.
  void Look(uint64_t nowNs, bool held);

  // These are for the loop's thread. The visit's work began at `workFromNs`.
  void OnInterrupt(const ScriptStack& stack, uint64_t workFromNs, uint64_t nowNs);
  void OnCollection(uint64_t nowNs, bool full);
  void OnCollected(uint64_t workFromNs, uint64_t nowNs);
  void EndVisit();
  void DropUntil(uint64_t timeNs);

  // What asked for a sample: V8's own timer, an interrupt that came promptly, one that a native
  // call held up, or the start of a collection.
  enum class Sampled : uint8_t { kByTimer, kPromptly, kLate, kBeforeCollection };
  Sampled HowSampled(uint64_t timeNs) const;

  // Whether the collector was timed at that moment. Its incremental steps are only sampled.
  bool WasPaused(uint64_t timeNs) const;

  void Write(uint64_t fromNs, uint64_t toNs, Json& json);
  const Contexts& contexts() const { return contexts_; }

 private:
  struct Asked {
    uint64_t fromNs, toNs;
    Sampled how;
  };

  void AskForSample(Sampled how);
  static void OnDrained(void* isolate, void* self);
  void NoteContext(uint64_t workFromNs, uint64_t nowNs);

  const Napi::Env env_;
  void* const isolate_;
  const void* const queue_;
  const uintptr_t* const contextSlot_;  // null unless contexts are wanted and can be read

  Jobs jobs_;
  Places places_;
  Contexts contexts_;
  std::deque<Asked> asked_;
  std::deque<std::pair<uint64_t, uint64_t>> pauses_;  // each collection's start and end
  std::optional<uint64_t> pausedNs_;                  // the start of the one that is under way
  std::deque<uint64_t> heldAtNs_;                     // the looks that found an interrupt held up

  std::atomic<uint64_t> drains_{0};
  bool countsDrains_ = false;
  uint64_t callbacks_ = 0;
  std::optional<double> asyncId_;  // at the last interrupt of this visit
  uint64_t askedNs_ = 0;           // when the interrupt that is awaited was asked for
  uintptr_t contextWord_ = 0;      // as at the last look
  uint64_t contextNotedNs_ = 0;
};

}  // namespace uvscope
