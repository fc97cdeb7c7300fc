#pragma once

#include <napi.h>
#include <poll.h>
#include <uv.h>

#include "../owned.h"

namespace uvscope {

// Keeps the loading of an agent from waking the script's loop.
//
// When V8's young generation is nearly full, V8 posts a task to collect it, and that task ends a
// sleep in poll. An agent fills half of the young generation as it loads, so a small script would
// get a wake-up that it never has under plain Node, and an unreferenced immediate would run early.
//
// So this fills the rest, and runs the task in a pass of the loop. It does so twice, because an
// object leaves the young generation at its second collection. It must be called before the script
// has put anything on the loop.
inline void CollectYoungGarbage(Napi::Env env, uv_loop_t* loop) {
  constexpr size_t kArrayLength = 2048;  // 16 kB
  constexpr int kMostArrays = 512;       // in case V8 has no such task, or a far larger generation
  constexpr int kMostPasses = 8;
  pollfd backend{uv_backend_fd(loop), POLLIN, 0};
  // A closing handle gives a dead loop a reason to make a pass.
  const auto pass = [&] {
    Owned<uv_idle_t>(nullptr, uv_idle_init, loop);
    uv_run(loop, UV_RUN_NOWAIT);
  };
  pass();  // `backend` reports nothing until a first pass has registered libuv's own descriptors
  for (int arrays = 0, tasks = 0; arrays < kMostArrays && tasks < 2; arrays++) {
    const Napi::HandleScope scope(env);
    napi_value garbage;
    napi_create_array_with_length(env, kArrayLength, &garbage);
    if (poll(&backend, 1, 0) <= 0) continue;
    // A collection posts further tasks as it ends.
    for (int left = kMostPasses; left > 0 && poll(&backend, 1, 0) > 0; left--) pass();
    tasks++;
  }
}

}  // namespace uvscope
