#pragma once

// Everything that uvscope asks of V8 and Node beyond Node-API. These exported functions are the
// same from Node 18 to 26. They are looked up by name, so the addon still loads if one changes, and
// the answer is then "unknown".

#include <dlfcn.h>

namespace uvscope {

struct Engine {
  static const Engine& Get() {
    static const Engine engine;
    return engine;
  }

  bool found() const {
    return currentIsolate && runsMicrotasks && executionAsyncId && requestInterrupt;
  }

  // 1 if V8 is running promise jobs now, 0 if it is not, and -1 if it cannot be asked.
  int InMicrotask() const { return found() ? runsMicrotasks(currentIsolate()) : -1; }

  template <typename Function>
  static Function* Find(const char* name) {
    return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
  }

  using Interrupt = void(void* isolate, void* data);

  void* (*currentIsolate)() = Find<void*()>("_ZN2v87Isolate10GetCurrentEv");
  bool (*runsMicrotasks)(void*) =
      Find<bool(void*)>("_ZN2v815MicrotasksScope19IsRunningMicrotasksEPNS_7IsolateE");
  double (*executionAsyncId)(void*) =
      Find<double(void*)>("_ZN4node29AsyncHooksGetExecutionAsyncIdEPN2v87IsolateE");
  void (*requestInterrupt)(void*, Interrupt*, void*) =
      Find<void(void*, Interrupt*, void*)>("_ZN2v87Isolate16RequestInterruptEPFvPS0_PvES2_");
};

}  // namespace uvscope
