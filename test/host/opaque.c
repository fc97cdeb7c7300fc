// Calls JavaScript with something else in the frame pointer's register, as optimised code may.
#include <node_api.h>

// Calls `function(argument)` with `value` in that register.
__attribute__((visibility("hidden"))) void CallWith(void* argument, void (*function)(void*),
                                                    uintptr_t value);
#if defined(__aarch64__)
__asm__(
    ".pushsection .text\n .p2align 2\n CallWith:\n"
    "stp x29, x30, [sp, #-16]!\n mov x29, x2\n blr x1\n ldp x29, x30, [sp], #16\n ret\n"
    ".popsection");
#else
__asm__(
    ".pushsection .text\n CallWith:\n"
    "push %rbp\n mov %rdx, %rbp\n call *%rsi\n pop %rbp\n ret\n"
    ".popsection");
#endif

typedef struct {
  napi_env env;
  napi_value arguments[3];
} Call;

static void CallBack(void* data) {
  Call* call = data;
  napi_value result;
  napi_call_function(call->env, call->arguments[0], call->arguments[0], 0, NULL, &result);
}

// Takes the callback, a number for the register, and whether that counts from this frame's address.
static napi_value Run(napi_env env, napi_callback_info info) {
  Call call = {env, {NULL}};
  size_t argc = 3;
  int64_t value;
  bool relative;
  napi_get_cb_info(env, info, &argc, call.arguments, NULL, NULL);
  napi_get_value_int64(env, call.arguments[1], &value);
  napi_get_value_bool(env, call.arguments[2], &relative);
  CallWith(&call, CallBack, value + (relative ? (uintptr_t)&call : 0));
  return NULL;
}

NAPI_MODULE_INIT() {
  napi_create_function(env, "run", NAPI_AUTO_LENGTH, Run, NULL, &exports);
  return exports;
}
