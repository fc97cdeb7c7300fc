#pragma once

#include <vector>

#include "phase.h"
#include "run_frame.h"

namespace uvscope {

// What this process's libuv was seen to do on a scratch loop, with a callback in every phase under
// every run mode. All loops run the same code, so it holds for them all.
struct Survey {
  // A place in uv_run that a phase's callbacks return to.
  struct Site {
    uintptr_t address;
    size_t calleeBytes;  // as RunFrame gives it, for the function that uv_run calls there
    Phase phase;
    bool early;  // seen before poll in its run
    bool late;   // seen after poll
  };

  // Surveys on first use. Returns a libuv status; a failure is tried again by the next call.
  static int Get(const Survey** survey);

  const Site* Find(uintptr_t address) const {
    for (const Site& site : sites) {
      if (site.address == address) return &site;
    }
    return nullptr;
  }

  bool timersOpenPass = false;
  std::vector<Site> sites;  // empty unless every phase could be told apart by the stack
  size_t runFrameBytes = 0;
};

}  // namespace uvscope
