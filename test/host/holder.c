// Keeps Node's loop alive with a timer of its own, from the moment that it is loaded.
#include <node_api.h>
#include <uv.h>

static uv_timer_t timer;

static void DoNothing(uv_timer_t* handle) { (void)handle; }

NAPI_MODULE_INIT() {
  uv_loop_t* loop;
  napi_get_uv_event_loop(env, &loop);
  uv_timer_init(loop, &timer);
  uv_timer_start(&timer, DoNothing, 3600000, 0);
  return exports;
}
