// The floor for the benchmarks: Node's own libuv, with callbacks written in C.
#include <node_api.h>
#include <stdlib.h>
#include <uv.h>

static void OnIdle(uv_idle_t* idle) {
  if (--*(int64_t*)idle->data == 0) uv_close((uv_handle_t*)idle, NULL);
}

static void OnTimer(uv_timer_t* timer) { uv_close((uv_handle_t*)timer, (uv_close_cb)free); }

static int64_t Count(napi_env env, napi_callback_info info) {
  size_t argc = 1;
  napi_value argument;
  int64_t count = 0;
  napi_get_cb_info(env, info, &argc, &argument, NULL, NULL);
  napi_get_value_int64(env, argument, &count);
  return count;
}

static napi_value Timers(napi_env env, napi_callback_info info) {
  uv_loop_t loop;
  uv_loop_init(&loop);
  for (int64_t left = Count(env, info); left > 0; left--) {
    uv_timer_t* timer = malloc(sizeof *timer);
    uv_timer_init(&loop, timer);
    uv_timer_start(timer, OnTimer, 0, 0);
  }
  uv_run(&loop, UV_RUN_DEFAULT);
  uv_loop_close(&loop);
  return NULL;
}

// `data` begins with the number of passes.
static void RunIdle(uv_idle_cb callback, void* data) {
  uv_loop_t loop;
  uv_idle_t idle = {.data = data};
  uv_loop_init(&loop);
  uv_idle_init(&loop, &idle);
  uv_idle_start(&idle, callback);
  uv_run(&loop, UV_RUN_DEFAULT);
  uv_loop_close(&loop);
}

static napi_value Iterate(napi_env env, napi_callback_info info) {
  int64_t left = Count(env, info);
  RunIdle(OnIdle, &left);
  return NULL;
}

// The same loop with one call of Node-API in each pass and nothing else: the floor for any addon.
struct Calling {
  int64_t left;
  napi_env env;
  napi_value function;
};

static void OnIdleCalling(uv_idle_t* idle) {
  struct Calling* calling = idle->data;
  napi_call_function(calling->env, calling->function, calling->function, 0, NULL, NULL);
  OnIdle(idle);
}

static napi_value IterateCalling(napi_env env, napi_callback_info info) {
  size_t argc = 2;
  napi_value argv[2];
  napi_get_cb_info(env, info, &argc, argv, NULL, NULL);
  struct Calling calling = {Count(env, info), env, argv[1]};
  RunIdle(OnIdleCalling, &calling);
  return NULL;
}

NAPI_MODULE_INIT() {
  const napi_property_descriptor functions[] = {
      {.utf8name = "iterate", .method = Iterate},
      {.utf8name = "iterateCalling", .method = IterateCalling},
      {.utf8name = "timers", .method = Timers}};
  napi_define_properties(env, exports, 3, functions);
  return exports;
}
