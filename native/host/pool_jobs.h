#pragma once

#include <uv.h>

#include <vector>

namespace uvscope {

// Those of `objects` that contain an unfinished pool job of `loop`.
//
// libuv keeps no list of a loop's jobs that may be read: the pool's own queue has a private lock.
// But each of Node's native objects for a job contains its request, so the request is looked for
// there.
std::vector<uintptr_t> OwnersOfPoolJobs(uv_loop_t* loop, std::vector<uintptr_t> objects);

}  // namespace uvscope
