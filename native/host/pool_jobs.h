#pragma once

#include <uv.h>

#include <vector>

namespace uvscope {

struct PoolJob {
  uintptr_t owner;
  uv__work* job;
};

// The unfinished pool jobs of `loop` that are contained in `objects`.
//
// libuv keeps no list of a loop's jobs that may be read: the pool's own queue has a private lock.
// But each of Node's native objects for a job contains its request, so the request is looked for
// there.
std::vector<PoolJob> FindPoolJobs(uv_loop_t* loop, std::vector<uintptr_t> objects);

}  // namespace uvscope
