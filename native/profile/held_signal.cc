#include "held_signal.h"

#include <unistd.h>
#include <uv.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <list>

namespace uvscope::held_signal {
namespace {

using Action = struct sigaction;

// A handler may run on any thread at any time, so all that it reads is atomic or never changes.
std::atomic<bool> started{false};
std::atomic<bool> holding{false};
std::atomic<int> held{0};
std::atomic<const Action*> wrapped[NSIG];
int notice[2];  // has one byte in it while a signal is held

// With no listener, Node's handler runs once, to restore the terminal, and then ends the process.
bool IsFatal(const Action& action) {
  return action.sa_handler == SIG_DFL || (action.sa_flags & SA_RESETHAND) != 0;
}

void OnSignal(int number, siginfo_t* info, void* context) {
  const int error = errno;
  const Action& action = *wrapped[number];
  // A signal that a process sends itself takes effect before `kill` returns, and must stay so.
  const bool fromOutside = info->si_code != SI_USER || info->si_pid != getpid();
  int waiting = 0;
  if (holding && fromOutside && held.compare_exchange_strong(waiting, number)) {
    [[maybe_unused]] const ssize_t written = write(notice[1], "", 1);
  } else if (IsFatal(action)) {
    // The system too merges a signal with a like one that is still pending.
    if (waiting != number) {
      sigaction(number, &action, nullptr);
      raise(number);
    }
  } else if ((action.sa_flags & SA_SIGINFO) != 0) {
    action.sa_sigaction(number, info, context);
  } else {
    action.sa_handler(number);
  }
  errno = error;
}

// A copy that is never freed, since a handler may still be reading it. Node has only three actions.
const Action* Keep(const Action& action) {
  static auto& kept = *new std::list<Action>();
  const auto same = std::find_if(kept.begin(), kept.end(), [&](const Action& other) {
    return other.sa_handler == action.sa_handler && other.sa_flags == action.sa_flags;
  });
  return same == kept.end() ? &kept.emplace_back(action) : &*same;
}

}  // namespace

int Start() {
  if (started.exchange(true) || uv_pipe(notice, 0, 0) != 0) return -1;
  holding = true;
  Rewrap();
  return notice[0];
}

void Rewrap() {
  if (!holding) return;
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
    Action action{};
    sigaction(number, nullptr, &action);
    if (action.sa_sigaction == OnSignal || action.sa_handler == SIG_IGN) continue;
    wrapped[number] = Keep(action);
    action.sa_sigaction = OnSignal;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    sigfillset(&action.sa_mask);
    sigaction(number, &action, nullptr);
  }
}

void Stop() { holding = false; }

Held Current() {
  const int number = held;
  return {number, number != 0 && IsFatal(*wrapped[number])};
}

void Release() {
  const int number = held;
  if (number == 0) return;
  if (IsFatal(*wrapped[number])) {
    // It stays held meanwhile, so that a thread which is waiting for this does not run on.
    sigaction(number, wrapped[number], nullptr);
    raise(number);
  }
  char byte;
  while (read(notice[0], &byte, 1) < 0 && errno == EINTR) continue;
  held = 0;
  kill(getpid(), number);
}

}  // namespace uvscope::held_signal
