// Runs Node's loop from inside JavaScript, as deasync does.
#include <node_api.h>
#include <uv.h>

static napi_value Run(napi_env env, napi_callback_info info) {
  size_t argc = 1;
  napi_value argument;
  uint32_t mode;
  uv_loop_t* loop;
  napi_get_cb_info(env, info, &argc, &argument, NULL, NULL);
  napi_get_value_uint32(env, argument, &mode);
  napi_get_uv_event_loop(env, &loop);
  uv_run(loop, mode);
  return NULL;
}

NAPI_MODULE_INIT() {
  napi_create_function(env, "run", NAPI_AUTO_LENGTH, Run, NULL, &exports);
  return exports;
}
