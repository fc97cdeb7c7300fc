#pragma once

// A thread's native stack, and the code that addresses on it belong to.

#include <cstddef>
#include <cstdint>
#include <string_view>

// The two ways of reading the stack, which run_frame.h describes. Elsewhere nothing is found.
#if defined(__linux__) && defined(__x86_64__)
#define UVSCOPE_READS_SLOTS
#elif defined(__linux__) && defined(__aarch64__)
#define UVSCOPE_READS_RECORDS
#endif

namespace uvscope {

inline bool IsAddonFile(std::string_view path) {
  constexpr std::string_view kSuffix = ".node";
  return path.size() > kSuffix.size() && path.substr(path.size() - kSuffix.size()) == kSuffix;
}

// Whether `code` is in an addon, or in no file at all. Off Linux, any may be.
bool IsInAddon(uintptr_t code);

// Whether `code` is in an addon other than this one.
bool IsInOtherAddon(uintptr_t code);

// Whether `code` is in the function with which Node runs a thread's loop. Slow.
bool IsInSpinEventLoop(uintptr_t code);

// This thread's stack. It is empty if it cannot be found.
struct Stack {
  static Stack OfThisThread();
  bool Holds(const void* address) const { return bottom <= address && address < top; }

  const uintptr_t* bottom = nullptr;
  const uintptr_t* top = nullptr;
};

}  // namespace uvscope
