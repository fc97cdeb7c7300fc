#pragma once

// Delays a signal that would end the process, or start its shutdown, until uvscope has had the
// process's last figures. A terminal sends Ctrl-C to the program as well as to uvscope, and a
// cluster ends its workers by SIGTERM; without this, both would die before they could report.
//
// It wraps the handlers that Node has for SIGINT, SIGTERM, SIGHUP and SIGQUIT. Those belong to the
// process, so there is one holder in a process.

namespace uvscope::held_signal {

struct Held {
  int number;  // 0 if none is held
  bool fatal;  // whether the program has no listener for it
};

// Starts holding. Returns a descriptor that is readable while a signal is held, or -1 if there is
// a holder already.
int Start();
// Must be called, on the main thread, whenever Node may have replaced a handler.
void Rewrap();
// Lets later signals through. One that is held stays so.
void Stop();

Held Current();
// Gives the held signal, if there is one, to the handler that it was meant for.
void Release();

}  // namespace uvscope::held_signal
