#include "uv_internals.h"

#include <unistd.h>

namespace uvscope::internals {

int InitLoop(uv_loop_t* loop) {
  loop->backend_fd = -1;
  const int status = uv_loop_init(loop);
  // Releases that close it themselves set it to -1. It is 0 if they failed before opening it.
  if (status != 0 && loop->backend_fd > 0) close(loop->backend_fd);
  return status;
}

}  // namespace uvscope::internals
