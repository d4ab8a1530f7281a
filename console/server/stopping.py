"""How a server's processes learn that they should stop."""

import multiprocessing
import os
import signal
import socket
import threading

_STOPS = (signal.SIGINT, signal.SIGTERM)
# Python runs pending handlers in the order of their numbers, so this one's comes after those of `_STOPS`.
_WAKE = signal.SIGURG


def handle_the_first_stop_signal() -> None:
    """Have Granian's handler run at the first SIGINT or SIGTERM, and ignore later ones.

    Python runs handlers in the main thread, which Granian leaves asleep. It sleeps on if the system gives the
    signal to another thread. And Granian's handler, called a third time, blocks every thread for good.
    """
    main, (signals, wakeup) = threading.get_ident(), socket.socketpair()

    def wake_the_main_thread() -> None:
        while True:
            if signals.recv(1)[0] in _STOPS:
                signal.pthread_kill(main, _WAKE)

    def ignore_later_ones(*_: object) -> None:
        for stop in _STOPS:
            signal.signal(stop, lambda *_: None)  # A child process would inherit SIG_IGN.

    wakeup.setblocking(False)
    signal.set_wakeup_fd(wakeup.detach())
    signal.signal(_WAKE, ignore_later_ones)
    threading.Thread(target=wake_the_main_thread, name="signals", daemon=True).start()


def die_with_the_parent() -> None:
    """Exit when the `serve` process dies. Otherwise this one would keep its port."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os.kill(os.getpid(), signal.SIGKILL)

    threading.Thread(target=watch, name="parent", daemon=True).start()
