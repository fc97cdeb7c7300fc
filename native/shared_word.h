#pragma once

#include <cstdint>

namespace uvscope {

// Reads a word that another thread may be writing, such as one of V8's or of any stack frame. The
// sanitizer is off because frames have guarded gaps.
__attribute__((no_sanitize("address"))) inline uintptr_t ReadShared(const uintptr_t* word) {
  return __atomic_load_n(word, __ATOMIC_RELAXED);
}

}  // namespace uvscope
