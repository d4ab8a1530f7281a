"""How a server's processes learn that they should stop."""

import atexit
import multiprocessing
import os
import signal
import socket
import threading
from collections.abc import Callable
from multiprocessing import resource_tracker

from rules_app import stopping

_STOPS = (signal.SIGINT, signal.SIGTERM)
# Python runs pending handlers in the order of their numbers, so this one's comes after those of `_STOPS`.
_WAKE = signal.SIGURG
# A terminal sends these to every process. One that is still starting has them blocked, and ends on SIGTERM.
_FROM_A_TERMINAL = (signal.SIGINT, signal.SIGHUP)


def handle_the_first_stop_signal() -> None:
    """Have Granian's handler run at the first SIGINT or SIGTERM, and ignore later ones.

    Python runs handlers in the main thread, which Granian leaves asleep. It sleeps on if the system gives the
    signal to another thread. And Granian's handler, called a third time, blocks every thread for good.

    SIGHUP counts as SIGTERM, except under `nohup`.
    """
    main, (signals, wakeup) = threading.get_ident(), socket.socketpair()

    def wake_the_main_thread() -> None:
        while True:
            if (number := signals.recv(1)[0]) == signal.SIGHUP:
                os.kill(os.getpid(), signal.SIGTERM)
            elif number in _STOPS:
                stopping.asked.set()
                signal.pthread_kill(main, _WAKE)

    def ignore_later_ones(*_: object) -> None:
        for stop in _STOPS:
            signal.signal(stop, lambda *_: None)  # A child process would inherit SIG_IGN.
            atexit.register(signal.signal, stop, signal.SIG_IGN)  # Python drops its handlers as it exits.

    wakeup.setblocking(False)
    signal.set_wakeup_fd(wakeup.detach())
    signal.signal(_WAKE, ignore_later_ones)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _FROM_A_TERMINAL)
    threading.Thread(target=wake_the_main_thread, name="signals", daemon=True).start()


def before_starting_processes() -> Callable[[], None]:
    """A hook for Granian's start-up, which runs once Granian has set its own handlers."""
    on_hangup = signal.getsignal(signal.SIGHUP)

    def hook() -> None:
        signal.signal(signal.SIGHUP, on_hangup)  # Granian's would restart the processes.
        resource_tracker.ensure_running()  # If it started later, it would unblock SIGINT.
        signal.pthread_sigmask(signal.SIG_BLOCK, _FROM_A_TERMINAL)

    return hook


def die_with_the_parent() -> None:
    """Exit when the `serve` process dies. Otherwise this one would keep its port."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os.kill(os.getpid(), signal.SIGKILL)

    threading.Thread(target=watch, name="parent", daemon=True).start()
