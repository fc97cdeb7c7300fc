#pragma once

#include <uv.h>

#include <cstdint>
#include <vector>

#include "../layout.h"
#include "slab.h"

namespace uvscope {

class Loop;

// The numbered handles of one private loop. Methods ignore a number that is not an open handle of
// the right type; lib/ checks state first and throws the errors.
class Handles {
 public:
  explicit Handles(Loop& loop) : loop_(loop) {}

  int Open(uint32_t id, uint32_t kind);
  // Without `notify`, the dispatcher is not told when the handle has closed.
  void Close(uint32_t id, bool notify);
  void CloseAll();

  // Starts an idle, prepare or check handle, or sends to an async one.
  void Start(uint32_t id);
  void Stop(uint32_t id);
  bool IsActive(uint32_t id);
  void SetRef(uint32_t id, bool ref);

  void StartTimer(uint32_t id, double timeoutMs, double repeatMs);
  void TimerAgain(uint32_t id);
  void SetRepeat(uint32_t id, double repeatMs);
  double DueInMs(uint32_t id);

  // Makes the timers that were kept out of a timers pass due again. Called once it is over.
  void ResumePostponed() {
    if (hasPostponed()) Resume();
  }
  bool hasPostponed() const { return !postponed_.empty(); }

 private:
  struct Handle;

  Handle* Find(uint32_t id) const;
  Handle* FindTimer(uint32_t id) const;
  void Resume();
  void Fire(Handle& handle);
  template <typename T>
  static void OnEvent(T* handle);
  static void OnTimer(uv_timer_t* timer);
  static void OnClose(uv_handle_t* handle);

  Loop& loop_;
  Slab slab_;
  std::vector<Handle*> table_;  // without the closing ones, which their close callback frees
  std::vector<uint32_t> postponed_;
  uint16_t firingDepth_ = 0;
};

}  // namespace uvscope
