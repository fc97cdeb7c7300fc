// On arm64 a function saves its caller's frame pointer and its own return address side by side, as
// a frame record, and points x29 at them. So the records form a chain, which V8's code keeps too. A
// run's base is uv_run's record, and its site is in the record that links to that one.

#include "run_frame.h"

#ifdef UVSCOPE_READS_RECORDS

#include <unwind.h>

namespace uvscope {
namespace {

constexpr int kFramePointer = 29;
constexpr size_t kLink = 0, kReturnAddress = 1, kRecordWords = 2;

// Pointer authentication keeps a signature in the top bits of a saved return address.
uintptr_t WithoutSignature(uintptr_t address) {
  register uintptr_t x30 __asm__("x30") = address;
  __asm__("hint #7" : "+r"(x30));  // xpaclri, which does nothing on a processor that cannot sign
  return x30;
}

uintptr_t ReturnAddressIn(const uintptr_t* record) {
  return WithoutSignature(ReadShared(record + kReturnAddress));
}

// The record that `record` links to, or null unless that is higher, and no higher than `last`. Code
// may use x29 for anything, so a link is never followed without this check.
const uintptr_t* Next(const void* record, const uintptr_t* last) {
  const uintptr_t link = ReadShared(static_cast<const uintptr_t*>(record) + kLink);
  const auto* next = reinterpret_cast<const uintptr_t*>(link);
  return link % sizeof link == 0 && next > record && next <= last ? next : nullptr;
}

// The record that links to `base`, or null if the chain from `here` does not come to it.
const uintptr_t* RecordUnder(const uintptr_t* base, const void* here) {
  for (auto* record = static_cast<const uintptr_t*>(here); record != nullptr;) {
    const uintptr_t* next = Next(record, base);
    if (next == base) return record;
    record = next;
  }
  return nullptr;
}

}  // namespace

std::optional<RunFrame> RunFrame::Unwind() {
  struct Seen {
    uintptr_t stackPointer, framePointer, address;
  };
  struct Walk {
    Seen run, caller;
  } walk{};
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* data) {
        auto& found = *static_cast<Walk*>(data);
        const uintptr_t address = WithoutSignature(_Unwind_GetIP(context));
        if (found.run.address != 0) {
          found.caller = {_Unwind_GetCFA(context), 0, address};
          return _URC_END_OF_STACK;
        }
        if (_Unwind_GetRegionStart(context) == RunStart()) {
          found.run = {_Unwind_GetCFA(context), _Unwind_GetGR(context, kFramePointer), address};
        }
        return _URC_NO_REASON;
      },
      &walk);

  // A libuv that was built without frame pointers has no record, and x29 may then hold anything.
  const auto* base = reinterpret_cast<const uintptr_t*>(walk.run.framePointer);
  if (walk.run.framePointer < walk.run.stackPointer ||
      walk.run.framePointer >= walk.caller.stackPointer) {
    return std::nullopt;
  }
  const RunFrame frame(base, {base + kReturnAddress, walk.caller.address});
  const void* here = __builtin_frame_address(0);
  if (!frame.IsLive(here) || frame.Site(here) != walk.run.address) return std::nullopt;
  return frame;
}

std::optional<RunFrame> RunFrame::Above(const void* here, const uintptr_t* to, size_t) {
  auto* record = static_cast<const uintptr_t*>(here);
  for (; const uintptr_t* next = Next(record, to - 1); record = next) {
    if (ReturnAddressIn(record) - RunStart() < kRunBytes) {
      return RunFrame(next, {next + kReturnAddress, ReturnAddressIn(next)});
    }
  }
  return std::nullopt;
}

const void* RunFrame::Outermost(const void* here, const Stack& stack) {
  while (const void* next = Next(here, stack.top - kRecordWords)) here = next;
  return here;
}

// The chain begins in a register of the run's own thread.
uintptr_t RunFrame::SiteFromAnotherThread(const uintptr_t*) { return 0; }

// A later call may leave an old record whole, so the record must also be in the chain.
bool RunFrame::IsLive(const void* here) const {
  return RecordUnder(base_, here) != nullptr && ReturnAddressIn(base_) == callers_[0].address;
}

uintptr_t RunFrame::Site(const void* here) const {
  const uintptr_t* record = RecordUnder(base_, here);
  return record == nullptr ? 0 : ReturnAddressIn(record);
}

}  // namespace uvscope

#endif
