#pragma once

#include <dlfcn.h>

namespace uvscope {

// 1 if V8 is running promise jobs now, 0 if it is not, and -1 if it cannot be asked.
//
// Node-API has no such question. V8's own two functions are the same from Node 18 to 26, and
// are looked up by name so that the addon still loads if they change.
inline int InMicrotask() {
  static const auto current =
      reinterpret_cast<void* (*)()>(dlsym(RTLD_DEFAULT, "_ZN2v87Isolate10GetCurrentEv"));
  static const auto running = reinterpret_cast<bool (*)(void*)>(
      dlsym(RTLD_DEFAULT, "_ZN2v815MicrotasksScope19IsRunningMicrotasksEPNS_7IsolateE"));
  return current == nullptr || running == nullptr ? -1 : running(current());
}

}  // namespace uvscope
