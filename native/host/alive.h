#pragma once

#include <uv.h>

#include <vector>

#include "../json.h"

namespace uvscope {

// Writes what libuv counts as keeping `loop` alive, as `RawAlive` in lib/loop/alive.ts describes
// it. `poolObjects` are the addresses of the native objects of Node's that may contain a pool job.
// Without `details`, a handle has only its type and owner, which takes no system call.
// It calls no JavaScript, and must be called on the loop's thread.
void WriteAlive(uv_loop_t* loop, std::vector<uintptr_t> poolObjects, bool details, Json& json);

}  // namespace uvscope
